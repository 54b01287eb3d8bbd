#!/bin/bash
# SPDX-License-Identifier: MIT
# The programs behind `make bench`. Their figures mean nothing in this guest.
. selftests/lib/tap.sh

PATH=build/libexec/bench:$PATH
rdma=rdma://$KXS_TEST_ADDR

every_kind_of_work_reports_a_cost() {
	expect_match "$(workload-kxs stream inproc://x 64 2000)" '^cost='
	expect_match "$(workload-kxs -i 3 roundtrip "$rdma:17711" 64 20)" 'own_memory=.*cost='
	expect_match "$(workload-kxs -s 3 -t 50 publish "$rdma:17712" 64 900)" '^cost='
	expect_match "$(workload-kxs -k stream "$rdma:17715" 64 2000)" '^cost='
	expect_match "$(workload-kxs -z -w 2 proxy "$rdma:17716" 262144 2)" '^cost='
	expect_match "$(workload-kxs -z -w 2 lend inproc://x 262144 8)" '^cost='
	expect_match "$(tpcall "$rdma:17713" 64 20)" '^cost='
}

stray_message_fails_the_measurement() {
	kxscat --push --connect "$rdma:17714" --data "$(printf %064d 0)" &
	expect_status 1 workload-kxs stream "$rdma:17714" 64 2000000000 >"$scratch/out" 2>&1
	expect_match "$(<"$scratch/out")" '^workload-kxs: message [0-9]+ starts as'
}

tap_run every_kind_of_work_reports_a_cost stray_message_fails_the_measurement
