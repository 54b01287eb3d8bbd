#!/bin/bash
# SPDX-License-Identifier: MIT
# kxskey, and what kxscat checks about keys before it opens the device.
. selftests/lib/tap.sh
. selftests/lib/keys.sh

PATH=$PWD/build/bin:$PATH
at=rdma://192.0.2.1:5555

# fails STATUS WORDS COMMAND...: it says WORDS, and shows nothing of the secret.
fails() {
	expect_status "$1" "${@:3}" >"$scratch/out" 2>"$scratch/err"
	[[ ! -s $scratch/out && $(<"$scratch/err") == *"$2"* ]] || fail "it said: $(<"$scratch/err")"
	expect_status 1 grep -F "${server_secret:4:8}" "$scratch/err"
}

new_keys_differ_and_have_public_keys() {
	local first second

	first=$(kxskey) second=$(kxskey)
	expect_equal "${#first}" 40
	[[ $first != "$second" ]]
	expect_equal "$(kxskey --public <<<"$first" | wc -c)" 41
	expect_status 1 kxskey >/dev/full
}

public_keys_are_those_of_rfc_26() {
	expect_equal "$(kxskey --public <<<"$server_secret")" "$server_public"
	expect_equal "$(kxskey --public <<<"$client_secret")" "$client_public"
}

a_file_that_all_may_read_draws_a_warning() {
	expect_match "$(umask 022; { kxskey >"$scratch/open"; } 2>&1)" 'chmod 600'
	expect_equal "$(umask 077; { kxskey >"$scratch/private"; } 2>&1)" ''
}

key_files_work_as_editors_save_them() {
	local form

	for form in '%s' '%s\r\n' '\xef\xbb\xbf%s\r\n' ' \t%s  \n\n' '\n%s\r'; do
		# shellcheck disable=SC2059
		expect_equal "$(printf "$form" "$server_secret" | kxskey --public)" "$server_public"
	done
}

# bad_file WORDS: both tools turn down the key file that is on standard input.
bad_file() {
	cat >"$scratch/key"
	fails 1 "$1" kxskey --public <"$scratch/key"
	fails 1 "$scratch/key: " kxscat --pull --bind $at --secret-key "$scratch/key"
	grep -qF "$1" "$scratch/err"
}

a_bad_key_file_gets_its_cause() {
	bad_file empty </dev/null
	bad_file 'too short' <<<"${server_secret:0:39}"
	bad_file 'too long' <<<"${server_secret}0"
	bad_file 'more than one line' <<<"$server_secret"$'\n'"$server_public"
	bad_file 'quotation mark' <<<"\"$server_secret\""
	bad_file 'space inside' <<<"secret $server_secret"
	bad_file 'not Z85' <<<"${server_secret:0:39}~"
	bad_file damaged <<<"${server_secret:0:35}#####"
	iconv -t UTF-16 <<<"$server_secret" | bad_file UTF-16
	printf '%040d' 0 | bad_file zeros
	fails 1 'file is too long' kxskey --public </dev/zero
	fails 1 'Is a directory' kxscat --pull --bind $at --secret-key "$scratch"
	fails 1 'missing: No such file' kxscat --pull --bind $at --secret-key "$scratch/missing"
}

a_secret_on_the_command_line_is_not_repeated() {
	fails 1 'takes a file' kxscat --pull --bind $at --secret-key "$server_secret"
	fails 2 'too long' kxscat --pull --connect $at --server-key "${server_secret}0"
	fails 2 'standard input' kxskey --public "$server_secret"
	fails 2 'standard input' kxskey "--public=$server_secret"
}

kxscat_never_goes_on_without_a_key_that_it_needs() {
	fails 2 'needs --secret-key' kxscat --pull --connect $at --server-key "$other_public"
	fails 2 'needs --secret-key' kxscat --pull --bind $at --allow-key "$other_public"
	fails 2 'needs --server-key' kxscat --pull --connect $at --secret-key file
	fails 2 'needs --connect' kxscat --pull --bind $at --server-key "$other_public"
	fails 2 'needs --bind' kxscat --pull --connect $at --allow-key "$other_public"
	fails 2 empty kxscat --pull --bind $at --secret-key file --allow-key ''
	fails 2 'not a file' kxscat --pull --bind $at --secret-key file --allow-key Makefile
	fails 2 'in the clear' kxscat --pull --bind $at tcp://127.0.0.1:1 --secret-key file
	fails 2 'needs --rdma' kxsrun --rdma-curve true
}

tap_run new_keys_differ_and_have_public_keys public_keys_are_those_of_rfc_26 \
	a_file_that_all_may_read_draws_a_warning key_files_work_as_editors_save_them \
	a_bad_key_file_gets_its_cause a_secret_on_the_command_line_is_not_repeated \
	kxscat_never_goes_on_without_a_key_that_it_needs
