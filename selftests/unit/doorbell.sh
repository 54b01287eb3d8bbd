#!/bin/bash
# SPDX-License-Identifier: MIT
# Searches every interleaving of each doorbell's model for a lost wake-up.
. selftests/lib/tap.sh

# search MODEL SIDE: with that side's barrier taken out.
search() {
	cp selftests/unit/doorbell/*.pml "$scratch"
	(cd "$scratch" && spin -DWITHOUT="$2" -a "$1.pml" &&
		cc -w -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -w20)
}

needs_just_its_barriers() {
	local report

	report=$(search "$1" NEITHER)
	expect_match "$report" 'errors: 0'
	[[ ! $report =~ 'not completed'|'too small' ]] || fail "$report"
	expect_match "$(search "$1" PROGRAM)" 'assertion violated'
	expect_match "$(search "$1" KERNEL)" 'assertion violated'
}

sending_loses_a_wake_up_only_without_a_barrier() {
	needs_just_its_barriers send
}

receiving_loses_a_wake_up_only_without_a_barrier() {
	needs_just_its_barriers receive
}

inproc_loses_a_wake_up_only_without_a_barrier() {
	needs_just_its_barriers inproc
}

tap_run inproc_loses_a_wake_up_only_without_a_barrier \
	sending_loses_a_wake_up_only_without_a_barrier \
	receiving_loses_a_wake_up_only_without_a_barrier
