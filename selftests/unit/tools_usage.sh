#!/bin/bash
# SPDX-License-Identifier: MIT
# What kxscat and kxsstat do before they open the device, so this needs no guest.
. selftests/lib/tap.sh

PATH=$PWD/build/bin:$PATH
at=rdma://192.0.2.1:5555

# misuse WORDS COMMAND...: a usage error that says WORDS, with nothing on standard output.
misuse() {
	local status=0

	"${@:2}" </dev/null >"$scratch/out" 2>"$scratch/err" || status=$?
	[[ $status == 2 && ! -s $scratch/out && $(<"$scratch/err") == *"$1"*--help* ]] ||
		fail "'${*:2}' exited with $status, and said: $(<"$scratch/err")"
}

kxscat_needs_one_type_and_an_endpoint() {
	misuse 'name a socket type' kxscat
	misuse 'name an endpoint' kxscat --push
	misuse 'one type' kxscat --push --pull --bind $at
	misuse 'unrecognized' kxscat --shove --bind $at
	misuse 'requires an argument' kxscat --push --bind
	misuse 'not an endpoint' kxscat --push --connect 192.0.2.1:5555
	misuse 'not an endpoint' kxscat --push --connect --data x
	misuse 'does not follow' kxscat --push $at
	misuse 'does not follow' kxscat --pull --bind $at --count 1 $at
	misuse 'does not follow' kxscat --pull --bind $at -- $at
}

kxscat_rejects_bad_numbers() {
	local flag number

	for flag in --count --timeout --max-peers --survey-time; do
		for number in '' -1 +1 ' 1' 1x 1.5 1e3 0x10 99999999999999999999; do
			misuse 'whole number' kxscat --surveyor --bind $at $flag "$number"
		done
	done
	misuse 'whole number' kxscat --pull --bind $at --timeout 0
	misuse 'whole number' kxscat --pull --bind $at --timeout 2147483648
}

kxscat_rejects_contradictions() {
	misuse 'not both' kxscat --push --bind $at --data x --file x
	misuse 'twice' kxscat --push --bind $at --data x --data y
	misuse 'only receives' kxscat --pull --bind $at --data x
	misuse 'for --sub' kxscat --pub --bind $at --subscribe x
	misuse 'for --surveyor' kxscat --req --bind $at --survey-time 1
	misuse '--file -' kxscat --push --bind $at --raw
	misuse 'no --connect' kxscat --pull --connect $at --refuse no
	misuse 'needs --connect' kxscat --pull --bind $at --token x
	misuse 'needs --bind' kxscat --pull --connect $at --require-token x
	misuse 'needs --bind' kxscat --pull --connect $at --max-peers 1
}

kxscat_never_cuts_a_value_short() {
	misuse 'at most 32' kxscat --pull --connect $at --token "$(printf %33s '')"
	misuse 'at most 128' kxscat --pull --bind $at --refuse "$(printf %129s '')"
	misuse 'at most 2048' kxscat --sub --bind $at --subscribe "$(printf %2049s '')"
	misuse 'empty' kxscat --pull --bind $at --require-token ''
}

kxscat_does_not_pretend_that_tcp_or_ipc_carry_admission() {
	misuse 'cannot carry --token' kxscat --pull --connect tcp://127.0.0.1:1 --token x
	misuse 'cannot carry --refuse' kxscat --pull --bind "ipc://$scratch/s" --refuse no
	misuse 'cannot carry --require-token' kxscat --pull --bind "ipc://$scratch/s" \
		--require-token x
}

kxscat_names_a_file_that_it_cannot_send() {
	truncate -s 5G "$scratch/huge"
	for file in missing . huge; do
		expect_status 1 kxscat --push --connect inproc://x --file "$scratch/$file"
	done 2>"$scratch/err"
	expect_match "$(<"$scratch/err")" 'missing: No such.*Is a directory.*huge: longer than'
}

kxsstat_rejects_bad_usage() {
	misuse 'unrecognized' kxsstat --yaml
	misuse 'not an option' kxsstat 5555
	misuse 'only one' kxsstat --json --prometheus
	misuse 'no other' kxsstat --check --pid 1
	misuse 'for the table' kxsstat --json --extended
	misuse 'for --watch' kxsstat --count 2
	misuse 'seconds' kxsstat --watch 0
	misuse 'seconds' kxsstat --watch=nan
	misuse 'whole number' kxsstat --pid x
	misuse 'no user' kxsstat --user 'no such user'
	misuse 'not a socket type' kxsstat --type push,
	misuse 'not listening' kxsstat --state happy
}

help_and_version_go_to_standard_output() {
	for tool in kxscat kxskey kxsrun kxsstat; do
		expect_match "$($tool --help)" "^Usage: $tool"
		expect_equal "$($tool --version)" "$tool (kxs) $(sed -n 's/^VERSION := //p' Makefile)"
		expect_status 1 $tool --help >/dev/full
	done
}

# complete_words WORD...: what bash would offer for the last of them.
complete_words() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()

	# shellcheck source=/dev/null
	. "tools/completion/$1"
	"_$1" "$1" "${@: -1}" "${@: -2:1}" || true
	echo "${COMPREPLY[*]}"
}

each_option_is_in_the_manual_and_is_completed() {
	local manual offered

	for tool in kxscat kxskey kxsrun kxsstat; do
		manual=$(sed 's/\\-/-/g' Documentation/man/$tool.1)
		offered=$(complete_words $tool --)
		for option in $($tool --help | grep -oE -- '--[a-z][a-z-]+' | sort -u); do
			expect_match "$manual" "${option}[^a-z-]"
			expect_match " $offered " " $option "
		done
	done
}

values_are_completed() {
	expect_equal "$(complete_words kxscat --push --bind rd)" rdma://
	expect_equal "$(complete_words kxscat --push --file Makefil)" Makefile
	expect_equal "$(complete_words kxscat --push --data '')" ''
	expect_equal "$(complete_words kxsstat --type push,pul)" push,pull
	expect_equal "$(complete_words kxsstat --state l)" listening
}

each_cause_has_a_remedy() {
	local names

	names=$(sed -n 's/^\t*\[KXS_CAUSE_[A-Z_]*\] = "\([a-z-]*\)".*/\1/p' uapi/kxs_names.h)
	# All but LAST_DECISION, which is a bound and no cause.
	expect_equal "$(wc -w <<<"$names")" $(($(grep -cP '^\tKXS_CAUSE_' uapi/kxs_types.h) - 1))
	for name in ${names#none}; do
		grep -q "^| \`$name\` |" Documentation/troubleshooting.md || fail "$name has none"
	done
}

tap_run kxscat_needs_one_type_and_an_endpoint kxscat_rejects_bad_numbers \
	kxscat_rejects_contradictions kxscat_never_cuts_a_value_short \
	kxscat_does_not_pretend_that_tcp_or_ipc_carry_admission \
	kxscat_names_a_file_that_it_cannot_send kxsstat_rejects_bad_usage \
	help_and_version_go_to_standard_output each_option_is_in_the_manual_and_is_completed \
	values_are_completed each_cause_has_a_remedy
