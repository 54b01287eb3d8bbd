#!/bin/bash
# SPDX-License-Identifier: MIT
# The guest itself: races need both its CPUs, and it must not die of the emulator's faults.
. selftests/lib/tap.sh

both_cpus_are_online() {
	expect_equal "$(</sys/devices/system/cpu/online)" 0-1
}

# Without selftests/vm/retranslate/, this soon ends in "Oops: int3", or on Linux 6.1 in a hang.
code_can_be_patched_while_the_other_cpu_runs_it() {
	local end=$((SECONDS + 12)) group

	taskset -c 1 bash -c 'while :; do read -rt 0.0001 <> <(:); done' &
	taskset -pc 0 $BASHPID >/dev/null
	cd /sys/kernel/tracing || exit
	while ((SECONDS < end)); do
		for group in timer sched kmem; do
			echo 1 >events/$group/enable
			echo 0 >events/$group/enable
		done
	done
	kill $! || fail 'the other CPU was not kept busy'
	: >trace
}

tap_run both_cpus_are_online code_can_be_patched_while_the_other_cpu_runs_it
