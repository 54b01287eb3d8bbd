#!/bin/bash
# SPDX-License-Identifier: MIT
# A few of libzmq's, czmq's and pyzmq's own tests. `make test-zeromq` runs them all.
. selftests/lib/tap.sh
. selftests/suites/suite.sh

libzmq() {
	read -ra names <selftests/zeromq/quick-programs
	run_programs libzmq "${names[@]}" | judge libzmq ${#names[@]}
}

libzmq_on_rdma() {
	run_programs rdma spec_router | judge rdma 1
}

czmq() {
	run_czmq zactor zmsg zpoller | judge czmq 3
}

pyzmq() {
	run_pyzmq test_{pair,reqrep,z85}.py | judge pyzmq 15
}

outcomes_are_checked_both_ways() {
	echo 'some broken for a reason' >"$scratch/known"
	known_failures=$scratch/known
	printf 'pass good\nfail broken\n' | judge some 1 whole
	expect_status 1 judge some 1 <<<$'pass good\npass broken'
	expect_status 1 judge some 1 <<<$'pass good\nfail other'
	expect_status 1 judge some 1 whole <<<'pass good'
	expect_status 1 judge some 2 <<<$'pass good\nskip other'
	echo 'some unsteady Racy: for a reason' >"$scratch/known"
	printf 'pass good\nfail unsteady\n' | judge some 1 whole
	expect_status 1 judge some 2 <<<$'pass good\npass unsteady'
}

tap_run libzmq libzmq_on_rdma czmq pyzmq outcomes_are_checked_both_ways
