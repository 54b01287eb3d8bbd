#!/bin/bash
# SPDX-License-Identifier: MIT
# Which RDMA stack `make module` and DKMS build against, and for which kernels. OFED is a stand-in
# tree, and the module a tiny one that compiles only with that tree's headers.
. selftests/lib/tap.sh

PATH=$PATH:/usr/sbin
unset MAKEFLAGS OFED
top=$PWD
kernel=$(selftests/vm/get-kernel 6.12) || exit

# Enters a copy of the module's build files, whose /usr/src/ofa_kernel is $ofa.
begin() {
	ofa=$scratch/ofa_kernel
	mkdir -p "$scratch"/kxs-1/{kmod,uapi} "$scratch/dkms"
	cd "$scratch/kxs-1" || exit
	cp -p "$top"/kmod/{build.mk,with-ofed} kmod
	sed -i "s|/usr/src/ofa_kernel|$ofa|" kmod/with-ofed
	sed 's/#MODULE_VERSION#/1/' "$top/tools/packaging/debian/kxs-dkms.dkms" >dkms.conf
	echo 'obj-m := kxs.o' >kmod/Kbuild
	cat >kmod/kxs.c <<-END
		#include <rdma/ib_verbs.h>
		#include <rdma/ib_user_verbs.h>

		void *used[FROM_COMPAT + FROM_HEADER + FROM_UAPI] = { ib_drain_qp };
		__attribute__((section(".modinfo"))) const char info[] = "license=GPL\0description=";
	END
}

# stand_in FOLDER [CONFIGURED_KERNEL]
stand_in() {
	mkdir -p "$1"/include/{linux,rdma,uapi/rdma}
	echo '#define FROM_COMPAT IS_ENABLED(CONFIG_MODULES)' >"$1/include/linux/compat-2.6.h"
	printf '#define FROM_HEADER 1\nvoid ib_drain_qp(void);\n' >"$1/include/rdma/ib_verbs.h"
	echo '#define FROM_UAPI 1' >"$1/include/uapi/rdma/ib_user_verbs.h"
	printf '0x0fed0fed\tib_drain_qp\tib_core\tEXPORT_SYMBOL\t\n' >"$1/Module.symvers"
	[[ -z ${2:-} ]] || echo "KVERSION=$2" >"$1/configure.mk.kernel"
}

# The tree that is chosen for Linux 6.8.0, if any.
chosen() {
	kmod/with-ofed 6.8.0 echo | sed -n 's|.*KBUILD_EXTRA_SYMBOLS=\(.*\)/Module.symvers$|\1|p'
}

# dkms_build RELEASE HEADERS: no real kernel has such a release, so DKMS makes no signing key.
dkms_build() {
	dkms build kxs/1 -k "$1-0.test" --kernelsourcedir "$2" \
		--sourcetree "$scratch" --dkmstree "$scratch/dkms"
}

expect_ofed_symbols() {
	expect_match "$(modprobe --dump-modversions "$1")" '0x0fed0fed.ib_drain_qp'
}

only_a_tree_for_the_target_kernel_is_chosen() {
	begin
	expect_equal "$(kmod/with-ofed 6.8.0 echo plain 2>&1)" plain
	stand_in "$ofa/$(uname -m)/6.5.0"
	ln -s "$(uname -m)/6.5.0" "$ofa/default"
	expect_match "$(kmod/with-ofed 6.8.0 echo plain 2>&1)" 'no tree for Linux 6.8.0.*plain$'
	rm "$ofa/default"
	stand_in "$ofa/default" 6.5.0
	expect_equal "$(chosen)" ''
	for tree in "$ofa"{"-dkms/$(uname -m)/6.8.0",/default,/6.8.0,"/$(uname -m)/6.8.0"}; do
		stand_in "$tree" 6.8.0
		expect_equal "$(chosen)" "$tree"
	done
	rm "$tree/configure.mk.kernel"
	expect_equal "$(chosen)" "$tree"
	rm "$tree/Module.symvers"
	expect_equal "$(chosen)" "$ofa/6.8.0"
}

a_variable_names_the_tree_or_turns_it_off() {
	begin
	stand_in "$ofa/6.8.0"
	stand_in "$scratch/mine"
	stand_in "$scratch/stale" 6.5.0
	expect_equal "$(OFED=no kmod/with-ofed 6.8.0 echo plain)" plain
	expect_equal "$(OFED=../mine chosen)" "$scratch/mine"
	for tree in stale missing; do
		OFED=$scratch/$tree expect_status 1 kmod/with-ofed 6.8.0 true 2>said
		expect_match "$(<said)" 'for Linux 6.8.0.*OFED=no'
	done
}

make_builds_against_the_tree() {
	begin
	stand_in "$scratch/mine"
	make -f kmod/build.mk module B=build KDIR="$kernel/build" OFED="$scratch/mine"
	expect_ofed_symbols build/kmod/*/kmod/kxs.ko
}

dkms_builds_against_the_tree() {
	begin
	stand_in "$ofa/$(uname -m)/6.12.0-0.test"
	# BTF would need pahole.
	export MAKEFLAGS=CONFIG_DEBUG_INFO_BTF_MODULES=
	dkms_build 6.12.0 "$kernel/build" || fail "$(cat "$scratch"/dkms/kxs/1/build/make.log)"
	expect_ofed_symbols "$scratch"/dkms/kxs/1/*/*/module/kxs.ko*
}

# DKMS exits with 77 for a kernel that it passes over, and with 10 when it has tried to build.
dkms_passes_over_old_kernels() {
	begin
	mkdir -p "$scratch/headers/include"
	for release in 4.19.0 5.16.1 6.0.19; do
		expect_status 77 dkms_build $release "$scratch/headers"
	done
	for release in 6.1.0 6.10.3 7.0.0 10.0.0; do
		expect_status 10 dkms_build $release "$scratch/headers"
	done
}

tap_run only_a_tree_for_the_target_kernel_is_chosen a_variable_names_the_tree_or_turns_it_off \
	make_builds_against_the_tree dkms_builds_against_the_tree dkms_passes_over_old_kernels
