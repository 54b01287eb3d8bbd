#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs those of Documentation/examples/ that work on any release of the module, over rdma://.
. selftests/lib/tap.sh

PATH=$PWD/build/examples:$PATH
host=rdma://$KXS_TEST_ADDR

# expect_output PORT PROGRAM LINE...
expect_output() {
	local output

	output=$("$2" "$host:$1")
	expect_equal "$output" "$(printf '%s\n' "${@:3}")"
}

ask() {
	kxscat --req --connect "$1" --data "$2" --timeout $((10000 * slowdown))
}

stop_cleanly() {
	kill "$1"
	wait "$1"
}

hello_says_hello_or_what_is_wrong() {
	expect_output 9001 hello 'hello, world'
	expect_status 1 hello 2>"$scratch/error"
	expect_status 1 hello rdma://127.0.0.1:9001 2>"$scratch/error"
	expect_match "$(<"$scratch/error")" '[Ll]oopback'
}

pair_talks_both_ways() {
	expect_output 9002 pair 'left got header' 'left got body' 'right got thanks'
}

pipeline_deals_jobs_in_turn() {
	local output

	output=$(pipeline "$host:9003" | tr -d '\n')
	expect_match "$output" '0: wash.*1: chop.*0: fry.*1: serve|0: chop.*1: wash.*0: serve.*1: fry'
}

reqrep_answers_each_client() {
	expect_output 9004 reqrep 'north got: hello, north' 'south got: hello, south'
}

pubsub_filters() {
	expect_output 9005 pubsub 'weather: rain' 'weather: sun'
}

survey_ends_at_its_deadline() {
	expect_output 9006 survey '2 of 3 answered in time'
}

proxy_forwards_subscriptions_and_messages() {
	local proxy

	proxy "$host:9020" "$host:9021" &
	proxy=$!
	kxscat --sub --connect "$host:9021" --subscribe weather --count 2 \
		--timeout $((10000 * slowdown)) >"$scratch/news" &
	printf '%s\n' 'weather: rain' 'traffic: slow' 'weather: sun' |
		kxscat --pub --connect "$host:9020" --timeout $((10000 * slowdown))
	wait $!
	kill $proxy
	expect_equal "$(<"$scratch/news")" $'weather: rain\nweather: sun'
}

broker_returns_each_reply_to_its_client() {
	local broker north south

	broker "$host:9022" "$host:9023" &
	broker=$!
	ask "$host:9022" north >"$scratch/north" &
	north=$!
	ask "$host:9022" south >"$scratch/south" &
	south=$!
	kxscat --rep --connect "$host:9023" --count 2 --timeout $((10000 * slowdown)) >/dev/null
	wait $north
	wait $south
	kill $broker
	expect_equal "$(cat "$scratch"/{north,south})" $'north\nsouth'
}

admission_refuses_with_words() {
	local output

	output=$(admission "$host:9007")
	expect_match "$output" '^v1 was refused: .*"please upgrade to v2"; code 426.*v2 was admitted$'
}

epoll_prints_messages_and_events() {
	epoll "$host:9008" >"$scratch/messages" 2>"$scratch/events" &
	printf '%s\n' one two end | kxscat --push --connect "$host:9008"
	wait $!
	expect_equal "$(<"$scratch/messages")" $'one\ntwo\nend'
	expect_match "$(<"$scratch/events")" 'listening.*connected'
}

libevent_echoes() {
	libevent "$host:9009" &
	expect_equal "$(ask "$host:9009" ping)" ping
	stop_cleanly $!
}

poller_server_greets() {
	poller_server "$host:9011" &
	expect_equal "$(ask "$host:9011" you)" "hello you, from server $!"
	stop_cleanly $!
}

status_matches() {
	[[ $(atmi_client STATUS) =~ $1 ]]
}

atmi_server_serves_four_sources_from_one_thread() {
	local threads

	export KXS_ATMI_BIND=$host:9012 KXS_ATMI_SERVERS=$host:9012
	atmi_server "$host:9013" 9014 >"$scratch/output" &
	eventually status_matches '^ticks: [1-9][0-9]*, news: none$'
	expect_equal "$(atmi_client TOUPPER 'over rdma')" 'OVER RDMA'
	kxscat --pub --connect "$host:9013" --data 'snow at last'
	eventually status_matches 'news: snow at last$'
	expect_match "$(cat </dev/tcp/127.0.0.1/9014)" '^ticks: [1-9][0-9]*, news: snow at last$'
	expect_status 1 atmi_client NOPE
	threads=("/proc/$!/task"/*)
	expect_equal ${#threads[@]} 1
	stop_cleanly $!
	expect_match "$(<"$scratch/output")" '^done after'
}

tap_run hello_says_hello_or_what_is_wrong pair_talks_both_ways pipeline_deals_jobs_in_turn \
	reqrep_answers_each_client pubsub_filters survey_ends_at_its_deadline \
	proxy_forwards_subscriptions_and_messages broker_returns_each_reply_to_its_client \
	admission_refuses_with_words epoll_prints_messages_and_events libevent_echoes \
	poller_server_greets atmi_server_serves_four_sources_from_one_thread
