#!/bin/bash
# SPDX-License-Identifier: MIT
# The compatibility promise: the uapi and the libraries still match their recorded baselines.
. selftests/lib/tap.sh

baselines=selftests/unit/abi

# uapi_matches HEADER [FLAG]
uapi_matches() {
	sed 's/.*/_Static_assert(&, "&");/' $baselines/uapi.txt |
		cc "${@:2}" -fsyntax-only -idirafter "/usr/include/$(cc -print-multiarch)" \
			-include stddef.h -include linux/errno.h -include "$1" -x c -
}

# library_matches BASELINE NAME
library_matches() {
	readelf -S "build/lib/$2.so.1" | grep -F .debug_info >/dev/null || fail "$2 was built without -g"
	abidiff --exported-interfaces-only --no-added-syms "$1" "build/lib/$2.so.1"
}

uapi_is_unchanged() {
	uapi_matches uapi/kxs.h
}

uapi_is_the_same_for_32_bit_programs() {
	uapi_matches uapi/kxs.h -m32
}

all_of_the_uapi_is_recorded() {
	diff <(sed 's/ == .*//' $baselines/uapi.txt | sort) \
		<(awk -f $baselines/facts.awk uapi/*.h | sort) ||
		fail "If this only adds to the uapi, run: make abi-baselines"
}

libraries_are_unchanged() {
	library_matches $baselines/libkxs.abi libkxs
	library_matches $baselines/libkxs-atmi.abi libkxs-atmi
}

breaks_are_noticed() {
	local edit

	for edit in 's/__u16 port/__u8 port/' 's/(KXS_IOC_TYPE, 24)/(KXS_IOC_TYPE, 25)/' \
		'/KXS_EVENT_REFUSED,/d'; do
		cp uapi/*.h "$scratch"
		sed -i "$edit" "$scratch"/*.h
		expect_status 1 uapi_matches "$scratch/kxs.h"
	done
	# abidiff's status: 4 for a change, and 8 more if it surely breaks programs.
	sed "s/xs_bind/xs_gone/g" $baselines/libkxs.abi >"$scratch/more.abi"
	expect_status 12 library_matches "$scratch/more.abi" libkxs
	sed "/<function-decl name='xs_bind'/{n;d}" $baselines/libkxs.abi >"$scratch/other.abi"
	expect_status 4 library_matches "$scratch/other.abi" libkxs
}

tap_run uapi_is_unchanged uapi_is_the_same_for_32_bit_programs all_of_the_uapi_is_recorded \
	libraries_are_unchanged breaks_are_noticed
