#!/bin/bash
# SPDX-License-Identifier: MIT
. selftests/lib/tap.sh

rdma=rdma://$KXS_TEST_ADDR
patience=(--timeout $((10000 * slowdown)))

# Sets $server to its process and $endpoint to where it listens.
start_server() {
	kxsbench --bind "$@" 2>"$scratch/server" &
	server=$!
	eventually grep -q listening "$scratch/server"
	endpoint=$(sed -n 's/.*listening on //p' "$scratch/server")
}

client() {
	kxsbench --connect "$endpoint" "${patience[@]}" "$@"
}

# expect_failure STATUS REGEX ARGUMENT...
expect_failure() {
	expect_status "$1" kxsbench "${@:3}" >"$scratch/out" 2>"$scratch/err"
	expect_match "$(<"$scratch/err")" "$2"
	expect_equal "$(<"$scratch/out")" ''
}

# shellcheck disable=SC2016
expect_sound_sweep() {
	client --sizes 16,1K,100k --count 20 --json "$@" >"$scratch/json"
	jq -e --arg endpoint "$endpoint" '
		.endpoint == $endpoint and [.results[].size] == [16, 1024, 102400] and
		all(.results[]; .size as $size |
			(.round_trip_us | [.min, .p50, .p90, .p99, .p999, .max] as $ranks |
				.count == 20 and .min > 0 and $ranks == ($ranks | sort) and
				.min <= .mean and .mean <= .max) and
			(.stream | .count == 20 and
				(.messages_per_s * .seconds / 20 - 1 | fabs) < 0.01 and
				(.gbit_per_s * .seconds * 1e9 / (160 * $size) - 1 | fabs) < 0.01))
		' "$scratch/json" || fail "$(<"$scratch/json")"
}

sweeps_over_every_transport() {
	local place

	for place in "$rdma:0" tcp://127.0.0.1:17701 "ipc://$scratch/socket"; do
		start_server "$place"
		expect_sound_sweep
		kill "$server"
		wait "$server"
	done
	[[ ! -e $scratch/socket ]]
	endpoint=inproc://bench
	expect_sound_sweep --bind $endpoint --busy-poll 20
}

zero_copy_fetches_every_large_message() {
	local sys=/sys/class/misc/kxs copied fetched

	copied=$(<$sys/copied_bytes) fetched=$(<$sys/fetched_bytes)
	start_server "$rdma:0" --zero-copy
	client --zero-copy --sizes 64,256K --count 3 --json | jq -e '.zero_copy'
	# With the warm-ups, four round trips and a stream of four.
	expect_equal $(($(<$sys/fetched_bytes) - fetched)) $((12 << 18))
	(($(<$sys/copied_bytes) - copied < 1 << 15)) || fail 'a large message was copied'
}

table_has_the_chosen_columns() {
	local number=' +[0-9.]+' newline=$'\n'

	start_server "$rdma:0"
	expect_match "$(client --sizes 64,128 --count 5 2>&1)" \
		"^ +Bytes +p50.*Gb/s$newline +64($number){7}$newline +128($number){7}\$"
	expect_match "$(client --sizes 64 --count 5 --test stream)" \
		"^ +Bytes +Msg/s +Gb/s$newline +64($number){2}\$"
	expect_match "$(client --sizes 64 --count 5 --test latency)" \
		"max.us.$newline +64($number){5}\$"
}

duration_bounds_a_test_and_a_terminal_shows_progress() {
	local command="kxsbench -c inproc://x -b inproc://x -s 64 -d 700 -j ${patience[*]}"

	script -qec "$command >$scratch/json" /dev/null >"$scratch/terminal"
	expect_match "$(<"$scratch/terminal")" '\[1/1\] 64 bytes, latency: .*stream: '
	expect_match "$(<"$scratch/terminal")" $'\r +\r$'
	jq -e '.results[0] | .stream.seconds >= 0.7 and .round_trip_us.count > 1' "$scratch/json"
}

has_traffic() {
	kxsstat --json --pid "$1" | jq -e '[.. | .received_messages? | numbers] | max > 5' >/dev/null
}

server_outlives_a_killed_client() {
	local test victim

	for test in latency stream; do
		start_server "$rdma:0"
		kxsbench --connect "$endpoint" --sizes 4K --test $test --duration 600000 &
		victim=$!
		eventually has_traffic "$server"
		kill -KILL $victim
		wait $victim || true
		expect_sound_sweep
	done
}

client_says_why_when_its_server_dies() {
	local client

	start_server "$rdma:0"
	expect_failure 4 'not connected after.*obody listens' --connect "$endpoint" --sizes 64 \
		--test latency --duration 600000 --timeout $((1000 * slowdown)) &
	client=$!
	eventually has_traffic "$server"
	kill -KILL "$server"
	wait $client
}

no_listener_is_a_timeout_with_its_cause() {
	expect_failure 4 "$rdma:17702: not connected.*obody listens" --connect "$rdma:17702" \
		--timeout $((300 * slowdown)) --json
}

refusal_shows_the_peers_words() {
	kxscat --pair --bind "$rdma:17703" --refuse 'not today' </dev/null &
	expect_failure 3 'not today' --connect "$rdma:17703" "${patience[@]}"
}

another_program_is_not_measured() {
	kxscat --pair --bind "$rdma:17704" --count 2 <<<$'one\ntwo' >/dev/null &
	expect_failure 1 'not a kxsbench server' --connect "$rdma:17704" "${patience[@]}"
}

server_ignores_what_is_not_a_test() {
	start_server "$rdma:0"
	# The last asks for a buffer of 2^64 - 1 bytes.
	printf '\nshort\n%0100d\n%016d\n\x01bxkssss\xff\xff\xff\xff\xff\xff\xff\xff\n' 0 0 |
		kxscat --pair --connect "$endpoint" --count 1 --raw "${patience[@]}" >"$scratch/answer"
	cmp "$scratch/answer" <(printf '\x01bxkssss\x10\0\0\0\0\0\0\0')
	expect_sound_sweep
}

bad_endpoints_fail_at_once() {
	expect_failure 1 'cannot connect to nonsense: ' --connect nonsense
	expect_failure 1 'cannot bind rdma://127.0.0.1:1: .*oopback' --bind rdma://127.0.0.1:1
}

lost_output_is_a_failure() {
	local format

	for format in --json --test=stream; do
		expect_status 1 kxsbench -b inproc://x -c inproc://x -s 64 -n 1 $format >/dev/full
	done
}

bad_usage_is_explained() {
	local sizes

	expect_failure 2 'give --bind'
	for sizes in '' 15 257M '64,' ,64 64x 1KK -64 99999999999999999999M; do
		expect_failure 2 'sizes from 16 to 256M' -c "$rdma:1" --sizes "$sizes"
	done
	expect_failure 2 'at most 64' -c "$rdma:1" --sizes "$(seq -s, 100 164)"
	expect_failure 2 'latency or stream' -c "$rdma:1" --test both
	expect_failure 2 'not both' -c "$rdma:1" --count 1 --duration 1
	expect_failure 2 'client chooses' -b "$rdma:1" --json
	expect_failure 2 'one process' -c inproc://x
}

tap_run sweeps_over_every_transport table_has_the_chosen_columns \
	duration_bounds_a_test_and_a_terminal_shows_progress server_outlives_a_killed_client \
	client_says_why_when_its_server_dies no_listener_is_a_timeout_with_its_cause \
	refusal_shows_the_peers_words another_program_is_not_measured \
	server_ignores_what_is_not_a_test bad_endpoints_fail_at_once lost_output_is_a_failure \
	bad_usage_is_explained zero_copy_fetches_every_large_message
