#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs last in every test guest: all that the tests made is gone, and the module unloads.
. selftests/lib/tap.sh

counters=(contexts sockets endpoints pipes connections message_bytes region_bytes lent_bytes)

all_zero() {
	local file

	for file; do
		[[ $(<"$file") == 0 ]] || return 1
	done
}

# A dead process's sockets may keep sending for 30 s.
objects_are_freed() {
	cd /sys/class/misc/kxs || exit
	within 35 all_zero "${counters[@]}" || fail "$(grep -H . "${counters[@]}")"
}

module_is_unused() {
	eventually all_zero /sys/module/kxs/refcnt
}

# Queue pairs are listed under rdma_cm's name, not under the module's.
no_rdma_resources() {
	printf 'resource show %s\n' qp cm_id cq mr pd | rdma --batch - >"$scratch/resources" &&
		! grep -qF -e '[kxs]' -e 'type RC' "$scratch/resources"
}

rdma_resources_are_freed() {
	within $((5 * slowdown)) no_rdma_resources || fail "$(<"$scratch/resources")"
}

module_unloads() {
	rmmod kxs
	[[ ! -e /dev/kxs ]]
}

# kmemleak reports an object once it is 5 s old and two scans have found it unchanged.
kmemleak_finds_nothing() {
	echo scan >/sys/kernel/debug/kmemleak
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	expect_equal "$(</sys/kernel/debug/kmemleak)" ''
}

# The other guest may still be using its connections to this one.
[[ ${KXS_TEST_ROLE:-} ]] && meet-peer tested

cases=(objects_are_freed module_is_unused rdma_resources_are_freed module_unloads)
[[ $KXS_TEST_KERNEL == debug ]] && cases+=(kmemleak_finds_nothing)
tap_run "${cases[@]}"
