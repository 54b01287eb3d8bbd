#!/bin/bash
# SPDX-License-Identifier: MIT
# Sessions and rails, as kxscat, kxsrun, kxsstat and XATMI programs have them.
. selftests/tools/common.sh

examples=$PWD/build/examples
support=$PWD/selftests/sessions/support

begin_with_rails() {
	begin
	second-rail
	rails=$at,198.51.100.1:$port
}

rails_are() {
	shows "[.sockets[].endpoints[].rails[].state] == [\"$1\", \"$2\"]" --pid "$3"
}

renew_first_device() {
	rdma link delete "$KXS_TEST_RDMADEV"
	rdma link add "$KXS_TEST_RDMADEV" type "$KXS_TEST_PROVIDER" netdev "$KXS_TEST_NETDEV"
}

kxscat_loses_no_line_and_kxsstat_shows_each_rail() {
	local receiver

	begin_with_rails
	hold_input
	serve out --pull --bind "rdma://*:$port" --session 60000 --count 20000
	receiver=$pid
	# Otherwise the first rail may find nobody, and the second become the active one.
	eventually lists listening --pid $receiver
	serve sender --push --connect "$rails" --session 60000 --count 20000 <held
	eventually rails_are active standby $pid
	lists "rail $KXS_TEST_ADDR:$port: active.*rail 198.51.100.1:$port: standby" --pid $pid
	shows '.sockets[0].peers[0].session' --pid $pid
	kxsstat --prometheus >metrics
	has metrics 'kxs_endpoint_rail_info\{[^}]*state="standby"'
	seq 10000 >&9
	renew_first_device
	seq 10001 20000 >&9
	wait $pid
	wait $receiver
	seq 20000 | cmp - out
	expect_equal "$(cat ./*.err)" ''
}

kxscat_says_when_it_gets_no_session() {
	begin
	serve out --pull --bind "$at" --count 1
	patient --push --connect "$at" --session 1000 --data hello 2>error
	has error 'no session'
	expect_status 2 kxscat --push --connect "$tcp" --session 1000
	expect_status 2 kxscat --push --connect "$at" --session 30s
}

kxsrun_gives_a_zeromq_program_a_session() {
	begin_with_rails
	expect_equal "$(kxsrun --session 60000 python3 "$support/outlast.py" "$port" "$rails")" 'all 50'
	expect_status 2 kxsrun --session soon true
	expect_match "$(KXS_SESSION=1s kxsrun python3 -c 'import zmq; zmq.Context()' 2>&1)" \
		'KXS_SESSION takes whole milliseconds'
}

xatmi_programs_take_rails_and_a_variable() {
	begin_with_rails
	export KXS_ATMI_SESSION=60000 KXS_ATMI_BIND="rdma://*:$port"
	export KXS_ATMI_SERVERS="rdma://$KXS_TEST_ADDR:1,198.51.100.1:$port, $at2"
	"$examples/atmi_server" "rdma://$KXS_TEST_ADDR:$((port + 3))" $((port + 4)) >/dev/null &
	eventually lists listening --pid $!
	expect_equal "$("$examples/atmi_client" TOUPPER rail)" RAIL
	start client --xreq --connect "$at" --session 60000 --data ''
	eventually shows 'any(.sockets[].peers[]; .session)' --pid $pid
	expect_match "$(KXS_ATMI_SESSION=1s "$examples/atmi_client" TOUPPER rail 2>&1)" \
		'KXS_ATMI_SESSION must be whole milliseconds'
}

tap_run kxscat_loses_no_line_and_kxsstat_shows_each_rail kxscat_says_when_it_gets_no_session \
	kxsrun_gives_a_zeromq_program_a_session xatmi_programs_take_rails_and_a_variable
