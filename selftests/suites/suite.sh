# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs another project's tests under kxsrun, and holds the outcomes against known-failures.
#
# Each run_* prints "pass NAME", "fail NAME" or "skip NAME" for each test. Its logs go to
# $KXS_TEST_OUT/SUITE/.

top=$PWD
known_failures=$top/selftests/suites/known-failures
pyzmq_tests=/usr/lib/python3/dist-packages/zmq/tests
seconds=$((90 * ${KXS_TEST_SLOWDOWN:-1}))

# outcome SUITE NAME COMMAND...
outcome() (
	mkdir -p "$KXS_TEST_OUT/$1"
	cd "$(mktemp -d)" && mkdir -p src/selftest-rw || exit
	if timeout -k 5 "$seconds" stdbuf -oL kxsrun "${@:3}" </dev/null \
		>"$KXS_TEST_OUT/$1/$2.log" 2>&1; then
		echo "pass $2"
	else
		echo "fail $2"
	fi
)

# run_programs libzmq|rdma NAME...
run_programs() {
	local name

	for name in "${@:2}"; do
		outcome "$1" "$name" "$top/build/suites/$1/test_$name"
	done
}

# run_czmq NAME...
run_czmq() {
	local name

	for name; do
		outcome czmq "$name" "$top/build/suites/czmq" --test "$name"
	done
}

# run_pyzmq FILE...
run_pyzmq() (
	cd "$(mktemp -d)" || exit
	kxsrun /usr/bin/python3 -m pytest -v -p no:cacheprovider --timeout "$((seconds / 2))" \
		"${@/#/$pyzmq_tests/}" </dev/null 2>&1 | tee "$KXS_TEST_OUT/pyzmq.log" |
		sed -nE 's/^[^ :]*::([^ ]+) (<- [^ ]+ )?(PASSED|XPASS|XFAIL|SKIPPED|FAILED|ERROR).*/\3 \1/p' |
		sed -E 's/^X?PASS[ED]*/pass/; s/^(SKIPPED|XFAIL)/skip/; s/^(FAILED|ERROR)/fail/'
)

# judge SUITE LEAST [whole]: turns outcomes into TAP. At least LEAST tests must pass. A known
# failure must fail, and with "whole" it must also have run.
judge() {
	awk -v suite="$1" -v least="$2" -v whole="${3:-}" -f "$top/selftests/suites/judge.awk" \
		"$known_failures" -
}
