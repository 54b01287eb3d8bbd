#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make demo` runs in a guest. Each step checks what it shows, so the demo fails if kxs does.
set -euo pipefail

host=rdma://${KXS_TEST_ADDR:?run this with make demo, or in make shell}
patience=$((20 * ${KXS_TEST_SLOWDOWN:-1}))
PATH=$(realpath "${0%/*}/../../build/examples"):$PATH
examples=$(realpath "${0%/*}")
work=$(mktemp -d)
trap '{ jobs -p | xargs -r kill; wait; } 2>/dev/null || true; rm -r "$work"' EXIT
cd "$work"

fail() {
	echo "The demo failed: $*" >&2
	exit 1
}

step() {
	printf '\n== %s\n' "$1"
	printf '%s\n' "${@:2}" ''
}

prompt() {
	local word line=$

	for word; do
		[[ $word == *' '* ]] && word="'$word'"
		line+=" $word"
	done
	echo "$line"
}

# [input=FILE] [log=FILE] start COMMAND...: runs it in the background. Its pid is $!.
start() {
	echo "$(prompt "$@")${input:+ <$input} &"
	"$@" <"${input:-/dev/null}" >"${log:-background}" 2>&1 &
}

stop() {
	kill "-${signal:-TERM}" "$@"
	wait "$@" 2>/dev/null || true
}

# show STATUS TEXT COMMAND...: runs it. It must exit with STATUS and print TEXT.
show() {
	local status=0 output

	prompt "${@:3}"
	output=$(timeout "$patience" "${@:3}" 2>&1) || status=$?
	echo "$output"
	((status == $1)) || fail "the exit status is $status, not $1"
	[[ $output == *"$2"* ]] || fail "the output lacks: $2"
}

await() {
	local deadline=$((SECONDS + patience))

	until "$@"; do
		((SECONDS < deadline)) || fail "this never came true: $*"
		sleep 0.1
	done
}

# logged LOG TEXT: waits for a background command to print TEXT.
logged() {
	await grep -qsF "$2" "$1"
}

# listed STATE PID: whether that process has an endpoint in that state.
listed() {
	[[ $(kxsstat --no-header --state "$1" --pid "$2") ]]
}

zeromq() {
	step 'A ZeroMQ program, unchanged' \
		'This is plain pyzmq. Under kxsrun it can use rdma://.'
	cp "$examples/hello_zmq.py" .
	show 0 'import zmq' tail -n +4 hello_zmq.py
	show 0 'hello, world' kxsrun python3 hello_zmq.py "$host:5000"
}

request_and_reply() {
	step 'Request and reply' \
		"A kxs socket is a level-triggered fd. This server gives its REP socket's fd to" \
		'tpext_addpollerfd(), and the requests come over RDMA.'
	start poller_server "$host:5001"
	show 0 "hello world, from server $!" kxscat --req --connect "$host:5001" --data world
	stop $!
}

publish_and_subscribe() {
	step 'Publish and subscribe' 'The subscriber asks for the weather, and gets nothing else.'
	printf '%s\n' 'weather: rain' 'traffic: slow' 'weather: sun' >news
	show 0 traffic cat news
	input=news start kxscat --pub --bind "$host:5002"
	show 0 $'weather: rain\nweather: sun' \
		kxscat --sub --connect "$host:5002" --subscribe weather --count 2
	wait $! || fail "the publisher exited with $?"
}

services() {
	step 'XATMI services' \
		'One thread serves tpcall(), a SUB socket, a TCP socket and a timerfd. There is no' \
		'daemon: the client asks its servers what they offer.'
	start env KXS_ATMI_BIND="$host:5003" atmi_server "$host:5004" 5005
	await listed listening $!
	show 0 'OVER RDMA' env KXS_ATMI_SERVERS="$host:5003" atmi_client TOUPPER 'over rdma'
	stop $!
}

refusal() {
	step 'A refusal, in the words of the server' \
		'The words travel in rdma_reject(), before any queue pair exists.'
	start kxscat --rep --bind "$host:5006" --refuse 'closed for upgrade, use port 5001'
	show 3 'closed for upgrade, use port 5001' kxscat --req --connect "$host:5006" --data hello
	stop $!
}

explanation() {
	local server first

	step 'kxsstat explains a client that cannot get in' \
		'The server takes one peer. The second client keeps trying, and prints nothing;' \
		'an operator can still see why it is stuck.'
	start kxscat --rep --bind "$host:5007" --max-peers 1
	server=$!
	start kxscat --xreq --connect "$host:5007" --data first
	first=$!
	await listed connected $first
	start kxscat --req --connect "$host:5007" --data second
	await listed waiting $!
	show 0 peer-limit kxsstat --pid $!
	stop $! $first $server
}

restart() {
	local server client writer

	step 'A client outlives its server' \
		'The server is killed, and the client asks again while there is none. The module' \
		'holds the request, and redials until a new server answers.'
	start poller_server "$host:5008"
	server=$!
	mkfifo questions
	exec {writer}<>questions
	input=questions log=client start kxscat --req --connect "$host:5008" --verbose --count 2
	client=$!
	prompt echo before '>questions'
	echo before >&"$writer"
	logged client "hello before, from server $server"

	prompt kill -KILL "$server"
	signal=KILL stop "$server"
	logged client disconnected
	prompt echo after '>questions'
	echo after >&"$writer"
	start poller_server "$host:5008"
	logged client "hello after, from server $!"
	wait $client || fail "the client exited with $?"
	stop $!

	echo 'The client printed this, and a line for each failed try:'
	grep -vE 'retrying|refused' client
}

rail_is() {
	[[ $(kxsstat --pid "$1") == *"rail $2:5009: $3"* ]]
}

failover() {
	local receiver sender writer second=198.51.100.1

	step 'A stream outlives its card' \
		'Both ends ask for a session, and the sender has two rails. The first card is' \
		'removed in mid-stream, and every line still arrives once and in order.'
	second-rail
	mkfifo numbers
	exec {writer}<>numbers
	log=received start kxscat --pull --bind 'rdma://*:5009' --session 30000 --count 200000
	receiver=$!
	await listed listening $receiver
	input=numbers log=sender start kxscat --push --connect "$host:5009,$second:5009" \
		--session 30000 --count 200000 --verbose
	sender=$!
	await rail_is $sender $second standby
	show 0 standby kxsstat --pid $sender
	prompt seq 200000 '>numbers' '&'
	{ seq 199999; logged sender resumed; echo 200000; } >&"$writer" &
	logged received 1000
	show 0 '' rdma link delete "$KXS_TEST_RDMADEV"
	wait $sender || fail "the sender exited with $?"
	wait $receiver || fail "the receiver exited with $?"
	rdma link add "$KXS_TEST_RDMADEV" type "$KXS_TEST_PROVIDER" netdev "$KXS_TEST_NETDEV"

	echo 'The sender printed:'
	cat sender
	seq 200000 >sent
	show 0 identical diff --report-identical-files sent received
}

echo "This is Linux $(uname -r) in a QEMU guest, with kxs.ko loaded and software RDMA."
zeromq
request_and_reply
publish_and_subscribe
services
refusal
explanation
restart
failover
printf '\n%s\n' 'Every step worked. "make shell" opens a guest like this one for you to try.'
