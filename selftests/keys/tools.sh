#!/bin/bash
# SPDX-License-Identifier: MIT
# Keys in kxscat and kxsstat, and all the places where a secret must not show.
. selftests/tools/common.sh
. selftests/lib/keys.sh

# From the middle of each, which Curve25519's clamping leaves alone.
server_secret_hex=7628b91d8f245587 client_secret_hex=89afa3671fbe6910

begin_with_keys() {
	begin
	echo "$server_secret" >server.key
	echo "$client_secret" >client.key
	printf '\xef\xbb\xbf  %s \r\n' "$other_secret" >other.key
	client=(--connect "$at" --secret-key client.key --server-key "$server_public")
	other=(--connect "$at" --secret-key other.key --server-key "$server_public")
}

fresh_keys_carry_a_request() {
	begin
	umask 077
	kxskey >a.key
	kxskey >b.key
	serve out --rep --bind "$at" --secret-key a.key --allow-key "$(kxskey --public <b.key)" \
		--count 1
	expect_equal "$(patient --req --connect "$at" --secret-key <(cat b.key) \
		--server-key "$(kxskey --public <a.key)" --data hello)" hello
	wait $pid
}

only_allowed_keys_get_in_and_events_name_them() {
	begin_with_keys
	serve out --pull --bind "$at" --secret-key server.key --allow-key "$server_public" \
		--allow-key "$other_public" --count 1 --verbose
	expect_status 3 patient --push "${client[@]}" --data denied 2>error
	has error "the peer says: the dialler's key is not allowed"
	expect_status 3 patient --push --connect "$at" --data plain 2>error
	has error 'one side has keys and the other has none'
	patient --push "${other[@]}" --data allowed
	wait $pid
	expect_equal "$(<out)" allowed
	grep refused out.err | grep -qF "key \"$client_public\""
	grep ' connected' out.err | grep -qF "key \"$other_public\""
}

a_wrong_server_key_is_told_while_it_keeps_trying() {
	begin_with_keys
	start out --pull --bind "$at" --secret-key other.key
	start dialler --push "${client[@]}" --data private
	within $((10 * slowdown)) has dialler.err "not this listener's.*unproven.*still trying"
	shows '.sockets[0].endpoints[0].last_failure |
		.cause == "wrong-server-key" and .unproven and (.for_good | not)' --pid $pid
	expect_equal "$(<out)" ''
	kill $pid
	wait $pid || true
}

listings_show_public_keys_and_nothing_shows_a_secret() {
	local tracing=/sys/kernel/tracing server

	begin_with_keys
	: >$tracing/trace
	echo 1 >$tracing/events/kxs/enable
	start out --pull --bind "$at" --secret-key server.key --allow-key "$client_public" --verbose
	server=$pid
	hold_input
	start dialler --push "${client[@]}" --verbose <held
	echo hello >&9
	expect_status 3 patient --push "${other[@]}" --data x 2>refused.err
	eventually has out hello

	kxsstat --pid $server | grep -qxF "       key $client_public"
	expect_equal "$(kxsstat --json --pid $pid | jq -r '.sockets[0].peers[0].key')" \
		"$server_public"
	{
		kxsstat --extended
		kxsstat --json
		kxsstat --prometheus
		cat /sys/kernel/debug/kxs/* /proc/{$server,$pid}/{fdinfo/*,cmdline} $tracing/trace
		find /sys/class/misc/kxs/ -maxdepth 1 -type f -perm -u+r -exec cat {} +
		dmesg
		cat ./*.err
	} >shown
	echo 0 >$tracing/events/kxs/enable
	grep -qa kxs_refusal shown
	expect_status 1 grep -aiF -e "$server_secret" -e "$client_secret" -e $server_secret_hex \
		-e $client_secret_hex shown
}

tap_run fresh_keys_carry_a_request only_allowed_keys_get_in_and_events_name_them \
	a_wrong_server_key_is_told_while_it_keeps_trying \
	listings_show_public_keys_and_nothing_shows_a_secret
