#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the Crossroads conformance cases over each transport, as TRANSPORT.CASE.
# T=conformance/suite:WHICH takes a transport, a case, or TRANSPORT.CASE.
set -u

transports=(inproc rdma ipc tcp)

export XS_TEST_KXS=1 XS_TEST_HOST=$KXS_TEST_ADDR XS_TEST_SLOWDOWN=${KXS_TEST_SLOWDOWN:-1}
expected_skips=$(<"${0%/*}/expected-skips")
number=0

# run_over TRANSPORT [CASE]
run_over() {
	local line name status failed=''

	while IFS= read -r line; do
		if [[ $line =~ ^((not )?ok)\ [0-9]+\ ([a-z0-9_]+)(.*) ]]; then
			name=$1.${BASH_REMATCH[3]}
			failed+=${BASH_REMATCH[2]}
			[[ $line == ok*'# SKIP'* && $expected_skips$'\n' == *$'\n'$name$'\n'* ]] ||
				echo "${BASH_REMATCH[1]} $((++number)) $name${BASH_REMATCH[4]}"
		elif [[ $line != 1..* ]]; then
			echo "$line"
		fi
	done < <(XS_TEST_TRANSPORT=$1 build/selftests/conformance/conformance "${@:2}" 2>&1)
	wait $!
	status=$?
	if ((status > 1)) || [[ $status == 1 && -z $failed ]]; then
		echo "not ok $((++number)) $1: the suite exited with status $status"
	fi
}

chosen=${KXS_TEST_CASE:-}
if [[ $chosen == *.* ]]; then
	run_over "${chosen%%.*}" "${chosen#*.}"
elif [[ " ${transports[*]} " == *" $chosen "* ]]; then
	run_over "$chosen"
else
	for transport in "${transports[@]}"; do
		run_over "$transport" ${chosen:+"$chosen"}
	done
fi
echo "1..$number"
