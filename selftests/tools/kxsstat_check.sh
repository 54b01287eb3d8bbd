#!/bin/bash
# SPDX-License-Identifier: MIT
# kxsstat --check names each obstacle, and the commands that it prints remove it.
. selftests/tools/common.sh

stranger=(setpriv --reuid 65534 --regid 65534 --init-groups)

# finds REGEX [WRAPPER...]: the check fails, with these words. They are left in $said.
finds() {
	local status=0

	said=$("${@:2}" kxsstat --check) || status=$?
	[[ $status == 1 && $said =~ $1 ]] || fail "line ${BASH_LINENO[0]}: status $status: $said"
}

# Runs the commands that it printed for root.
obey() {
	sed -En 's/^ {19}(sudo )?//p' <<<"$said" | grep -v ^newgrp | bash -e
}

a_ready_host_gets_commands_that_work() {
	begin
	said=$("${nobody[@]}" kxsstat --check)
	expect_match "$said" "^ok +module.*ok +address +$KXS_TEST_ADDR.*ok +message"
	expect_equal "$(sed -n 's/^  kxscat/kxscat/p;$a wait' <<<"$said" | bash -e)" $'hello\nhello'
}

a_missing_module_or_node_is_named() {
	local hide='mount -t tmpfs none /dev'

	begin
	finds 'FAIL module .*missing.*mknod -m 660 /dev/kxs c 10 ' \
		unshare -m sh -c "$hide"' && "$@"' -
	hide+=' && mount -t tmpfs none /sys/class/misc'
	finds 'FAIL module .*not installed.*modprobe kxs.*ok +address' \
		unshare -m sh -c "$hide"' && "$@"' -
	# shellcheck disable=SC2016
	hide+=' && cd /lib/modules/$(uname -r) && mount -t tmpfs none . &&
		echo updates/kxs.ko: >$PWD/modules.dep'
	finds 'FAIL module .*not loaded.*modprobe kxs' unshare -m sh -c "$hide"' && "$@"' -
}

# unloaded FILE COMMAND...: as if kxs were not loaded, and installed as FILE of ./modules.
unloaded() {
	echo "$1: kernel/ib_core.ko" >modules/modules.dep
	# shellcheck disable=SC2016
	unshare -m sh -ec 'mount -t tmpfs none /dev; mknod /dev/kmsg c 1 11
		mount -t tmpfs none /sys/class/misc; mount --bind src /usr/src
		mount --bind modules "/lib/modules/$(uname -r)"; "$@"' - "${@:2}"
}

# The test writes the kernel's words itself, because the debug kernel has no symbol versions.
a_symbol_mismatch_is_named() {
	local refused='kxs: disagrees about version of symbol'

	begin
	mkdir -p modules/updates/dkms src
	touch modules/updates/{,dkms/}kxs.ko
	echo "not$refused ib_drain_qp" >/dev/kmsg
	finds 'not loaded.*modprobe kxs.*again, as root' unloaded updates/kxs.ko
	echo "$refused module_layout" >/dev/kmsg
	finds 'FAIL module .*module_layout.*another kernel.*make install-module' \
		unloaded updates/kxs.ko
	echo "$refused rdma_connect" >/dev/kmsg
	finds 'FAIL module .*rdma_connect.*install their headers' unloaded updates/kxs.ko
	mkdir src/ofa_kernel
	finds "NVIDIA's tree.*dpkg-reconfigure kxs-dkms.*modprobe kxs" unloaded updates/dkms/kxs.ko

	sleep 4
	touch modules/updates/kxs.ko
	finds 'not loaded' unloaded updates/kxs.ko
	dmesg --clear
	finds 'not loaded' unloaded updates/dkms/kxs.ko
}

# No guest has InfiniBand, so ./class stands in for sysfs.
on_infiniband() {
	unshare -m sh -ec 'mount --bind class/infiniband /sys/class/infiniband
		mount --bind class/net /sys/class/net; "$@"' - "$@"
}

the_address_is_found_on_a_bond_above_ipoib() {
	local card=class/infiniband/mlx5_0 name

	begin
	mkdir -p $card/{ports/1,device/net/ib0}
	echo '4: ACTIVE' >$card/ports/1/state
	echo InfiniBand >$card/ports/1/link_layer
	echo 0 >$card/device/net/ib0/dev_port
	for name in ib0 team0 "$KXS_TEST_NETDEV"; do
		mkdir -p "class/net/$name"
		echo 32 >"class/net/$name/type"
	done
	ip link add ib0 up type dummy
	finds 'ip address add [^ ]+ dev ib0$' on_infiniband

	ip link add team0 type dummy
	touch class/net/ib0/upper_team0
	finds 'FAIL port .*ip link set team0 up$' on_infiniband
	obey
	finds 'ip address add [^ ]+ dev team0$' on_infiniband
	touch "class/net/team0/upper_$KXS_TEST_NETDEV"
	expect_match "$(on_infiniband kxsstat --check)" \
		"mlx5_0/1 is active on $KXS_TEST_NETDEV.ok +address +$KXS_TEST_ADDR"

	# An upper interface of another type, such as a VRF, carries no RDMA.
	echo 1 >class/net/team0/type
	finds 'ip address add [^ ]+ dev ib0$' on_infiniband
}

permission_is_mended_step_by_step() {
	begin
	cp /etc/group group
	chmod 600 /dev/kxs
	finds 'FAIL permission .*sudo chmod 660' "${stranger[@]}"
	obey
	finds 'not in the group kxs.*sudo usermod -aG kxs nobody' "${stranger[@]}"
	obey
	finds 'after this login began.*newgrp kxs' setpriv --reuid 65534 --regid 65534 --clear-groups
	"${stranger[@]}" kxsstat --check
	cp group /etc/group
}

the_fabric_is_mended_step_by_step() {
	local card='odd;name'

	begin
	rdma link delete "$KXS_TEST_RDMADEV"
	finds "FAIL device .*rdma link add rxe0 type rxe netdev $KXS_TEST_NETDEV$"
	obey
	kxsstat --check
	rdma link delete rxe0

	ip link add "$card" type dummy
	rdma link add spare type rxe netdev "$card"
	finds 'FAIL port .*ip link set'
	obey
	finds 'ok +port .*FAIL address .*ip address add'
	ip address add 203.0.113.1/24 dev "$card"
	eventually kxsstat --check
}

a_device_in_another_namespace_is_named() {
	begin
	finds 'FAIL port .*another network namespace' unshare -n
}

# Also after a failure, the tests that follow get the guest as it was.
put_back() {
	chmod 660 /dev/kxs
	dmesg --clear
	ip link delete ib0
	ip link delete team0
	rdma link delete spare
	ip link delete 'odd;name'
	rdma link add "$KXS_TEST_RDMADEV" type "$KXS_TEST_PROVIDER" netdev "$KXS_TEST_NETDEV"
} 2>/dev/null
trap put_back EXIT

tap_run a_ready_host_gets_commands_that_work a_missing_module_or_node_is_named \
	a_symbol_mismatch_is_named the_address_is_found_on_a_bond_above_ipoib \
	permission_is_mended_step_by_step a_device_in_another_namespace_is_named \
	the_fabric_is_mended_step_by_step
