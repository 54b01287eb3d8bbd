#!/bin/bash
# SPDX-License-Identifier: MIT
# Each libFuzzer target, for a fixed number of inputs from a fixed seed.
. selftests/lib/tap.sh

fuzz() {
	"build/fuzz/$1" -seed=1 -runs="$2" -max_len=512 -len_control=20 \
		-dict=selftests/fuzz/words.dict -artifact_prefix="$KXS_TEST_OUT/$1-"
}

connect_requests() { fuzz offer 50000; }
rejects() { fuzz reject 50000; }
records_and_their_part_stream() { fuzz records 30000; }
noise() { fuzz noise 1000; }
proofs() { fuzz proof 50000; }
queues() { fuzz queue 5000; }
subscriptions() { fuzz trie 3000; }
tcp_and_ipc_frames() { fuzz framing 15000; }
zmtp() { fuzz zmtp 8000; }
pgm_packets() { fuzz pgm 15000; }
endpoint_strings() { fuzz endpoint 50000; }
atmi_messages() { fuzz atmi 50000; }

tap_run connect_requests rejects records_and_their_part_stream noise proofs queues subscriptions \
	tcp_and_ipc_frames zmtp pgm_packets endpoint_strings atmi_messages
