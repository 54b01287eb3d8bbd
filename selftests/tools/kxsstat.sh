#!/bin/bash
# SPDX-License-Identifier: MIT
# kxsstat's listings: what they show, and to whom.
. selftests/tools/common.sh

the_table_has_a_row_for_each_listener_dial_and_peer() {
	local dead

	begin
	"$peer" type=pull bind="$at" pause &
	server=$!
	hold_input
	start out --push --connect "$at" "$at2" <held
	seq 6 >&9
	eventually lists "pull +connected +3 +0 .* $at +$KXS_TEST_ADDR:[0-9]+ +peer/$server"
	expect_match "$table" '^Socket +Type +State +Recv-Q +Send-Q +Recv/s +Send/s +Drops +Endpoint'
	expect_match "$table" "pull +listening [ -]+$at +- +peer/$server"
	dead="push +(waiting|connecting) +0 +3 +0 +0 +0 $at2 +- +kxscat/$pid +-"
	expect_match "$table" "$dead"$'\n'' +last failure.*\(no-listener\), [0-9]+ s ago: nobody listens'
	lists '^[0-9]' --no-header
	lists 'peer [0-9]+: type:push .*received_messages:3 .*socket [0-9]+: uid:0' --extended
}

a_refusal_is_explained_on_both_sides() {
	begin
	start out --rep --bind "$at" --refuse $'"closed"\n\xff'
	"$peer" type=req connect="$at" pause &
	eventually lists 'req +refused .*closed.*from the peer' --pid $!
	lists "listening.*from $KXS_TEST_ADDR:.*"'\\"closed\\"\\x0a\\xff' --pid $pid
	shows '.sockets[0].endpoints[0].last_failure | .cause == "application" and .remote and
		.for_good and .data == "\"closed\"\n\ufffd" and .data_hex == "22636c6f736564220aff"' \
		--state refused
}

a_failure_has_an_age() {
	local before

	begin
	start out --rep --bind "$at" --refuse closed
	before=$EPOCHSECONDS
	"$peer" type=req connect="$at" pause &
	eventually lists 'last failure.*\(application\), [1-9][0-9]* s ago: ' --pid $!
	shows ".time as \$now | .sockets[0].endpoints[0].last_failure.age_seconds |
		. >= 1 and . <= \$now - $before + 1" --pid $!
}

messages_in_doubt_are_shown() {
	begin
	start out --pull --bind "$ipc"
	eventually lists listening --pid $pid
	kill -STOP $pid
	"$peer" type=push connect="$ipc" send=one send=two pause &
	eventually shows '.sockets[0] | .sent_messages == 2 and .in_doubt_messages == 0' --pid $!
	kill -KILL $pid
	eventually lists 'socket [0-9]+ has 2 in doubt' --pid $!
	shows '.sockets[0].in_doubt_messages == 2 and .module.in_doubt >= 2' --pid $!
	kxsstat --prometheus --pid $! >metrics
	grep -qE '^kxs_socket_in_doubt_messages_total\{.*\} 2$' metrics
}

hostile_names_stay_text_in_every_format() {
	local name=$'a "b\\\n\e\xff' sample='^[a-z_]+(\{([a-z_]+="([^"\\]|\\["\\n])*",?)+\})? [0-9]+$'

	begin
	"$peer" type=xrep bind="$at" pause &
	"$peer" name="$name" type=xreq identity="$name" connect="$at" bind="inproc://$name" pause &
	eventually lists 'xrep +connected' --extended
	expect_equal "$(LC_ALL=C tr -d ' -~\n' <<<"$table")" ''
	expect_equal "$(kxsstat -H | awk '!/^ / { print NF }' | uniq)" 12
	# shellcheck disable=SC2016
	shows '"a \"b\\\n\u001b\ufffd" as $name | .sockets |
		any(.process == $name) and any(.peers[].identity == $name) and
		any(.endpoints[].endpoint == "inproc://" + $name)'
	kxsstat --prometheus >metrics
	expect_status 1 grep -avE -e '^# (HELP|TYPE) kxs_' -e "$sample" metrics
	expect_status 1 grep -aq $'\e' metrics
	expect_equal "$(kxsstat | awk '$2 == "xrep" && $3 == "connected" { print $12 }')" \
		'a\x20\"b\\\x0a\x1b\xff'
	grep -qF 'identity="a \\\"b\\\\\\x0a\\x1b\\xff"}' metrics
}

peers_stand_under_their_endpoints_with_their_identities() {
	rows() { kxsstat -H --pid "$server" | awk '!/^ / { print $9, $12 }' | paste -sd ,; }
	join() {
		"$peer" type=xreq identity="$1" connect="$2" pause &
		eventually shows "any(.sockets[].peers[]; .identity == \"$1\")" --pid "$server"
	}

	begin
	"$peer" type=xrep bind="$at" bind="$at2" pause &
	server=$!
	join first "$at2"
	join - "$at"
	join third "$at2"
	expect_equal "$(rows)" "$at -,$at \\x2d,$at2 -,$at2 first,$at2 third"
	lists ' Peer +Process +Identity'$'\n'
	kxsstat --prometheus >metrics
	grep -qE "^kxs_peer_send_queue_messages\{.*endpoint=\"$at2\".*,identity=\"third\"\} 0$" metrics
}

prometheus_gets_each_metric_once() {
	begin
	start out --pull --bind "$at"
	seq 7 | patient --push --connect "$at"
	eventually has out 7
	kxsstat --prometheus >metrics
	grep -qE "^kxs_socket_received_messages_total\{.*pid=\"$pid\",type=\"pull\".*\} 7$" metrics
	grep -qE "^kxs_endpoint_info\{.*endpoint=\"$at\",state=\"listening\".*\} 1$" metrics
	grep -qE '^kxs_module_sockets [1-9]' metrics
	expect_equal "$(sed 's/ [0-9]*$//' metrics | sort | uniq -d)" ''
}

filters_choose_sockets() {
	types() { kxsstat -H "$@" | awk '!/^ / { print $2 }' | sort -u | xargs; }

	begin
	await_idle_module
	start a --rep --bind "$at"
	"${nobody[@]}" kxscat --sub --connect "$at2" &
	eventually lists 'listening' --pid $pid
	eventually lists 'no-listener' --pid $!
	expect_equal "$(types --pid $pid)" rep
	expect_equal "$(types --user nobody)" sub
	expect_equal "$(types --user 0 --type sub,REP)" rep
	expect_equal "$(types --state waiting,connecting)" sub
	expect_equal "$(types --endpoint ":$port")" rep
	expect_equal "$(types --failing)" sub
	expect_equal "$(types --failing --type rep)" ''
}

a_user_sees_only_their_own_sockets() {
	begin
	await_idle_module
	start a --rep --bind "$at"
	"${nobody[@]}" kxscat --sub --bind "$at2" &
	eventually shows '[.sockets[].uid] | sort == [0, 65534]'
	expect_equal "$("${nobody[@]}" kxsstat --json | jq -c '[.sockets[].pid]')" "[$!]"
}

a_user_is_told_that_sockets_are_hidden() {
	hint() { { "$@" >/dev/null; } 2>&1; }

	begin
	await_idle_module
	"${nobody[@]}" kxscat --sub --bind "$at2" &
	eventually lists listening --pid $!
	expect_equal "$(hint "${nobody[@]}" kxsstat)" ''
	start a --rep --bind "$at"
	eventually lists listening --pid $pid
	expect_match "$(hint "${nobody[@]}" kxsstat)" '^kxsstat: .*other users.*hidden \(1\); root'
	expect_equal "$(hint "${nobody[@]}" kxsstat --json -w0.01 -c 3 | wc -l)" 1
	expect_equal "$(hint "${nobody[@]}" kxsstat --user nobody)" ''
	expect_equal "$(hint kxsstat)" ''
}

nobody_sees_another_network_namespace() {
	begin
	await_idle_module
	start a --rep --bind "$at"
	unshare -n kxscat --sub --bind inproc://inside --verbose 2>err &
	eventually has err listening
	eventually shows '[.sockets[].type] == ["rep"]'
	expect_equal "$(nsenter -n -t $! kxsstat --json | jq -c '[.sockets[].type]')" '["sub"]'
}

nobody_sees_a_token() {
	begin
	start a --pull --bind "$at" --require-token sesame
	start b --pair --connect "$at" --token sesame2
	eventually lists bad-token
	hold_input
	start c --push --connect "$at" --token sesame <held
	eventually lists 'pull +connected'
	{ kxsstat --extended && kxsstat --json && kxsstat --prometheus; } >all
	expect_status 1 grep -e sesame -e 736573616d65 all
}

watch_gives_rates_and_json_lines() {
	begin
	start out --pull --bind "$at"
	# On a busy host, starting sleep(1) can take longer than the interval that is watched.
	hold_input
	start sender --push --connect "$at" < <(while echo x; do read -rt 0.02 -u 9 || true; done)
	eventually has out x
	kxsstat --json --watch 0.5 --count 3 --type pull >lines
	expect_equal "$(wc -l <lines)" 3
	# A rate is the change in its counter over the time between two listings.
	jq -se '(.[2].time - .[1].time) as $time | map(.sockets[0]) |
		(.[2].received_messages - .[1].received_messages) as $count |
		(.[2].per_second.received_messages * $time) as $product |
		$count > 0 and $product > $count / 2 and $product < $count * 2' lines
	expect_equal "$(kxsstat -w0.01 -c 2 | grep -c ^Socket)" 2
}

failures_give_1() {
	begin
	expect_status 1 kxsstat >/dev/full
	expect_status 1 setpriv --reuid 65534 --regid 65534 --clear-groups kxsstat 2>err
	expect_match "$(<err)" 'Permission denied.*--check'
}

tap_run the_table_has_a_row_for_each_listener_dial_and_peer a_refusal_is_explained_on_both_sides \
	a_failure_has_an_age messages_in_doubt_are_shown \
	hostile_names_stay_text_in_every_format prometheus_gets_each_metric_once \
	peers_stand_under_their_endpoints_with_their_identities filters_choose_sockets \
	a_user_sees_only_their_own_sockets a_user_is_told_that_sockets_are_hidden \
	nobody_sees_another_network_namespace nobody_sees_a_token watch_gives_rates_and_json_lines \
	failures_give_1
