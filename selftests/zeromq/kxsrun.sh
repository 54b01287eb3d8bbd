#!/bin/bash
# SPDX-License-Identifier: MIT
# kxsrun, the library that it preloads, and the tools beside ZeroMQ peers.
. selftests/tools/common.sh

library=$PWD/build/lib/kxs/libzmq.so.5
program=$PWD/build/suites/libzmq/test_ctx_options
support=$PWD/selftests/zeromq/support

functions_of() {
	nm -D --defined-only "$1" | awk '$2 == "T" && $3 !~ /^kxs_.*@KXS_ZMQ_1$/ { print $3 }' | sort
}

the_library_has_all_of_the_api_and_nothing_else() {
	begin
	functions_of "$library" >ours
	functions_of /usr/lib/x86_64-linux-gnu/libzmq.so.5 | grep ^zmq_ >stable
	grep -oP '\bzmq_\w+(?= \()' /usr/include/zmq.h | grep -v _fn$ | sort -u >declared
	expect_equal "$(wc -l <stable)" 70
	expect_equal "$(comm -13 ours stable)$(comm -13 ours declared)" ''
	expect_status 1 grep -v ^zmq_ ours
}

the_programs_status_and_arguments_pass_through() {
	expect_status 7 kxsrun sh -c 'exit 7'
	expect_equal "$(kxsrun echo --rdma -h)" '--rdma -h'
	expect_status 127 kxsrun no-such-program
	expect_status 2 kxsrun
	expect_match "$(kxsrun --rdma 192.0.2.0/33 true 2>&1)" 'ADDRESS/BITS'
	expect_status 2 kxsrun --rdma '' true
	kxsrun --rdma '192.0.2.0/24, 2001:db8::/32' --rdma 10.0.0.0/8 "$program" >/dev/null
	expect_match "$(KXS_RDMA=nonsense kxsrun "$program" 2>&1)" 'KXS_RDMA takes up to 64 ranges'
	expect_equal "$(kxsrun --rdma-curve --rdma 10.0.0.0/8 printenv KXS_RDMA_CURVE)" 1
	expect_match "$(KXS_RDMA_CURVE=yes kxsrun "$program" 2>&1)" 'KXS_RDMA_CURVE takes 0 or 1'
	expect_match "$(KXS_ZERO_COPY=yes kxsrun "$program" 2>&1)" 'KXS_ZERO_COPY takes 0 or 1'
}

without_the_module_a_context_fails_with_the_remedy() {
	begin
	await_idle_module
	rmmod kxs
	kxsrun "$program" >output 2>error || true
	load-kxs
	grep -q FAIL output
	expect_match "$(head -n 1 error)" '^kxs: no ZeroMQ context: .*modprobe kxs'
}

kxscat_speaks_zmtp_also_with_tokens_and_words() {
	begin
	serve server --rep --zmtp --bind "$tcp" --require-token secret --count 1
	expect_status 3 patient --req --zmtp --connect "$tcp" --data hello 2>error
	has error 'token is wrong'
	expect_equal "$(kxsrun kxscat --req --zmtp --token secret --connect "$tcp" --data hello)" hello
	serve server --push --zmtp --bind "$ipc" --data hello
	expect_status 3 patient --pull --connect "$ipc" 2>error
	has error '--zmtp'
}

kxsstat_shows_which_way_a_peer_went() {
	local way=/rdma

	[[ $KXS_TEST_PROVIDER == siw ]] && way=
	begin
	kxsrun --rdma 192.0.2.0/24 python3 "$support/two_ways.py" "$KXS_TEST_ADDR" $port >ready &
	within $((10 * slowdown)) has ready connected
	lists "tcp://$KXS_TEST_ADDR:$port +$KXS_TEST_ADDR:$port$way " --pid $!
	lists "tcp://127.0.0.1:$port +127.0.0.1:$port " --pid $!
	shows "[.sockets[].peers[] | select(.on_rdma)] | length == $((${#way} ? 2 : 0))" --pid $!
}

the_python_module_works() {
	kxsrun python3 "$support/module.py" "rdma://$KXS_TEST_ADDR:*" 'tcp://127.0.0.1:*'
}

pyzmqs_authenticator_and_the_python_modules_keys_work() {
	kxsrun python3 "$support/keys.py" "$KXS_TEST_ADDR"
}

pyzmq_lends_and_proxies_without_a_copy() {
	kxsrun --zero-copy python3 "$support/lending.py" "$KXS_TEST_ADDR"
}

the_python_module_asks_for_kxsrun() {
	expect_match "$(python3 -c 'import kxs; kxs._native.library()' 2>&1)" 'start it with kxsrun'
}

tap_run the_library_has_all_of_the_api_and_nothing_else \
	the_programs_status_and_arguments_pass_through \
	without_the_module_a_context_fails_with_the_remedy \
	kxscat_speaks_zmtp_also_with_tokens_and_words kxsstat_shows_which_way_a_peer_went \
	the_python_module_works pyzmqs_authenticator_and_the_python_modules_keys_work \
	pyzmq_lends_and_proxies_without_a_copy the_python_module_asks_for_kxsrun
