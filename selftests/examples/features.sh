#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the examples that need more than the first release of the module.
. selftests/lib/tap.sh

host=rdma://$KXS_TEST_ADDR

python_refuses_with_words() {
	expect_match "$(kxsrun Documentation/examples/admission.py "$host:9010")" \
		'^v1 was refused: "please upgrade to v2"; code 426.*v2 was admitted$'
}

frames_cross_without_a_copy() {
	local copied=/sys/class/misc/kxs/copied_bytes before

	before=$(<$copied)
	expect_equal "$(kxsrun --zero-copy Documentation/examples/frames.py "$host:9040")" \
		"$(printf '(1024, 1024) from %d to %d\n' 0 0 1 1 2 2 3 3)"
	(($(<$copied) - before < (8 << 20) / 100)) || fail "copied $(($(<$copied) - before)) bytes"
}

# roll ENDPOINT...
roll() {
	expect_match "$(timeout $((30 * slowdown)) build/examples/rolling "$@")" \
		'worker 4 is back at work.[0-9]{3,} requests: 0 lost, 0 run twice$'
}

a_rolling_restart_loses_nothing() {
	roll "$host":{9030..9033}
	roll "ipc://$scratch"/{1..4}
}

the_demo_passes() {
	Documentation/examples/demo.sh
}

tap_run python_refuses_with_words frames_cross_without_a_copy a_rolling_restart_loses_nothing \
	the_demo_passes
