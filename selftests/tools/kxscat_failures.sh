#!/bin/bash
# SPDX-License-Identifier: MIT
# What kxscat says, and its exit status, when things go wrong.
. selftests/tools/common.sh

short=$((300 * slowdown))

# ends STATUS REGEX COMMAND...: it exits with STATUS, and its standard error matches.
ends() {
	local status=0

	"${@:3}" 2>err || status=$?
	[[ $status == "$1" && $(<err) =~ $2 ]] ||
		fail "line ${BASH_LINENO[0]}: status $status, and it said: $(<err)"
}

a_refusal_gives_3_and_the_escaped_words() {
	begin
	hold_input
	start server --push --bind "$at" --refuse $'go\e[0m\naway'
	for client in '--req --data x' '--push --data x' '--pub --data x' --pull --pair; do
		# shellcheck disable=SC2086
		ends 3 "^kxscat: $at: "'[^'$'\n'']*"go\\x1b\[0m\\x0aaway"[^'$'\n'']*$' \
			kxscat $client --connect "$at" <held
	done
}

a_wrong_type_gives_3() {
	begin
	start server --rep --bind "$at"
	ends 3 'pair.*rep' patient --pair --connect "$at" --data x
}

a_foreign_program_gives_3() {
	begin
	rping -s -a "$KXS_TEST_ADDR" -p $port &
	ends 3 'foreign program' patient --req --connect "$at" --data x
}

one_refusal_among_endpoints_counts_if_it_loses_messages() {
	begin
	start refuser --pull --bind "$at" --refuse no
	start taker --pull --bind "$at2"
	eventually lists 'listening.*listening'
	hold_input
	serve sender --push --connect "$at" "$at2" <held
	eventually has sender.err '"no"'
	echo kept >&9
	exec 9>&-
	wait $pid

	serve sender --push --connect "$at2" "rdma://$KXS_TEST_ADDR:$((port + 5))" < <(seq 4)
	sender=$pid
	eventually has taker 3
	start late --pull --bind "rdma://$KXS_TEST_ADDR:$((port + 5))" --refuse late
	wait $sender
	eventually has taker '1.3.2.4|2.4.1.3'

	# With nobody else connected any more, its share is lost.
	serve leaver --pull --bind "rdma://$KXS_TEST_ADDR:$((port + 6))" --count 2
	leaver=$pid
	serve sender --push --connect "rdma://$KXS_TEST_ADDR:$((port + 6))" \
		"rdma://$KXS_TEST_ADDR:$((port + 7))" < <(seq 4)
	sender=$pid
	wait $leaver
	start late --pull --bind "rdma://$KXS_TEST_ADDR:$((port + 7))" --refuse late
	expect_status 3 wait $sender
	expect_match "$(<sender.err)" '"late".*2 messages were dropped'
}

only_the_right_token_is_admitted_and_none_is_shown() {
	begin
	serve out --pull --bind "$at" --require-token sesame --count 1 --verbose
	ends 3 token patient --push --connect "$at" --data no
	ends 3 token patient --push --connect "$at" --data no --token sesam
	expect_status 1 grep -aq sesame /proc/$pid/cmdline
	patient --push --connect "$at" --data yes --token sesame
	wait $pid
	expect_equal "$(<out)" yes
	expect_match "$(<out.err)" 'listening.*refused.*refused.*connected'
	expect_status 1 has out.err sesam
}

a_peer_past_the_limit_waits_its_turn() {
	begin
	hold_input
	start out --pull --bind "$at" --max-peers 1 --verbose
	start first --push --connect "$at" <held
	eventually has out.err connected
	ends 4 'peer limit' kxscat --push --connect "$at" --data early --timeout $short
	serve second --push --connect "$at" --data later
	exec 9>&-
	wait $pid
	eventually has out '^later$'
}

a_timeout_gives_4_and_the_last_cause() {
	begin
	hold_input
	started=$(now_ms)
	ends 4 'delivery.*nobody listens' kxscat --push --connect "$at" --data x --timeout $short
	(($(now_ms) - started >= short))
	ends 4 'reply.*nobody listens' kxscat --req --connect "$tcp" --data x --timeout $short
	ends 4 'a message.*no peer' kxscat --pull --bind "$at" --timeout 50
	ends 4 'a subscriber' kxscat --pub --bind "$at" --data x --timeout 50
	ends 4 'a respondent' kxscat --surveyor --bind "$at" --data x --timeout 50
	ends 4 'for input' kxscat --push --bind "$at" --timeout 50 <held
	ends 4 'for input' kxscat --push --bind "$at" --timeout 50 --file held
	# Nothing is left to turn up at a server that starts later.
	eventually shows '.sockets == []'
}

a_server_that_stays_away_is_mentioned() {
	begin
	kxscat --push --connect "$tcp" --data x 2>said &
	eventually grep -q 'nobody listens.*still trying' said
	kill $!
}

input_that_only_piles_up_is_no_movement() {
	begin
	ends 4 'nobody listens' kxscat --push --connect "$at" --timeout $short \
		< <(while echo x; do sleep 0.05; done)
}

a_reader_that_stops_is_a_timeout() {
	begin
	for to in "$at" "$tcp"; do
		"$peer" type=pull bind="$to" receive pause >got &
		patient --push --connect "$to" --data first
		ends 4 'connected to 1 peer' kxscat --push --connect "$to" --timeout $short \
			< <(yes "$(printf %1000s '')")
		kill $!
	done
}

a_long_message_that_keeps_moving_is_no_timeout() {
	local timeout=$((400 * slowdown)) status=0

	begin
	head -c $((2 * slowdown))M /dev/zero >big
	serve out --pull --bind "$tcp" --count 1 --raw
	eventually lists listening
	ip link set lo mtu 1500
	tc qdisc add dev lo root netem rate 12mbit
	started=$(now_ms)
	kxscat --push --connect "$tcp" --file big --timeout $timeout || status=$?
	wait $pid || status=$?
	tc qdisc del dev lo root
	ip link set lo mtu 65536
	expect_equal $status 0
	(($(now_ms) - started > 2 * timeout))
	cmp big out
}

messages_that_a_leaving_peer_loses_give_1() {
	begin
	hold_input
	start sender --push --bind "$at" --timeout $patience < <(seq -f '%01000g' 9000)
	sender=$pid
	start held --pull --connect "$at"
	eventually shows '.sockets[0].send_queue_messages >= 1000' --pid $sender
	kill -KILL $pid
	start rest --pull --connect "$at"
	expect_status 1 wait $sender
	expect_match "$(<sender.err)" '[0-9]+ messages were dropped'
}

a_connection_that_breaks_off_gives_1() {
	begin
	hold_input
	start out --pull --bind "$at"
	serve sender --push --connect "$at" <held
	echo x >&9
	eventually has out x
	rdma link delete "$KXS_TEST_RDMADEV"
	rdma link add "$KXS_TEST_RDMADEV" type "$KXS_TEST_PROVIDER" netdev "$KXS_TEST_NETDEV"
	exec 9>&-
	expect_status 1 wait $pid
	expect_match "$(<sender.err)" 'may have been lost'
}

req_says_when_its_server_dies() {
	begin
	"$peer" type=rep bind="$at" receive pause >got &
	server=$!
	start client --req --connect "$at" --data x
	eventually has got x
	kill -KILL $server
	expect_status 1 wait $pid
	expect_match "$(<client.err)" 'left before it replied'
}

only_a_failure_that_needs_mending_is_told_unasked() {
	begin
	start out --pull --connect "$at" tcp://198.51.100.1:1
	eventually shows '.sockets[0].endpoints | length == 2 and all(.failures > 4)'
	expect_match "$(<out.err)" '^kxscat: tcp://198.51.100.1:1: no route.*\(still trying\)$'
	expect_equal "$(wc -l <out.err)" 1
}

start_up_errors_give_1_and_say_what_to_do() {
	begin
	ends 1 loopback kxscat --pull --bind rdma://127.0.0.1:5555
	ends 1 'cannot connect to udp' kxscat --pull --connect udp://127.0.0.1:5555
	ends 1 'in use' kxscat --pull --bind "$at" "$at"
	ends 1 'group kxs' setpriv --reuid 65534 --regid 65534 --clear-groups \
		kxscat --pull --bind "$at"
	ends 1 modprobe unshare -m sh -c "mount -t tmpfs none /dev && kxscat --pull --bind $at"
}

tap_run a_refusal_gives_3_and_the_escaped_words a_wrong_type_gives_3 a_foreign_program_gives_3 \
	one_refusal_among_endpoints_counts_if_it_loses_messages \
	only_the_right_token_is_admitted_and_none_is_shown a_peer_past_the_limit_waits_its_turn \
	a_timeout_gives_4_and_the_last_cause input_that_only_piles_up_is_no_movement \
	a_reader_that_stops_is_a_timeout a_long_message_that_keeps_moving_is_no_timeout \
	messages_that_a_leaving_peer_loses_give_1 a_connection_that_breaks_off_gives_1 \
	req_says_when_its_server_dies \
	only_a_failure_that_needs_mending_is_told_unasked start_up_errors_give_1_and_say_what_to_do \
	a_server_that_stays_away_is_mentioned
