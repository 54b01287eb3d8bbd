#!/bin/bash
# SPDX-License-Identifier: MIT
# /sys/class/misc/kxs/ is what Documentation/ABI says it is.
. selftests/tools/common.sh

top=$PWD sys=/sys/class/misc/kxs
declare -A before

remember() {
	for name; do
		before[$name]=$(<$sys/"$name")
	done
}

# grew NAME=AMOUNT...
grew() {
	for pair; do
		(($(<$sys/"${pair%=*}") - before[${pair%=*}] == ${pair#*=})) || return 1
	done
}

each_file_is_documented_and_holds_one_value() {
	documented=$(sed -n 's/^What:\t*//p' Documentation/ABI/testing/sysfs-class-misc-kxs | sort)
	expect_equal "$(find $sys/ -maxdepth 1 -type f ! -name dev ! -name uevent | sort)" "$documented"
	for file in $documented; do
		expect_match "$(<"$file")" '^[0-9][0-9.]*$'
	done
	# shellcheck disable=SC2086
	expect_equal "$(stat -c %a $documented | uniq)" 444
	expect_equal "$(kxsstat --json | jq -r '.module | keys[]' | sort)" \
		"$(sed '/version$/d; /features$/d; s|.*/||' <<<"$documented")"
}

the_versions_are_the_sources() {
	expect_equal "kxsstat (kxs) $(<$sys/version)" "$(kxsstat --version)"
	grep -qP "define KXS_ABI_VERSION\t+$(<$sys/abi_version)$" "$top/uapi/kxs.h"
	grep -qP "define KXS_WIRE_VERSION\t+$(<$sys/wire_version)$" "$top/kmod/transport/rdma/wire.h"
}

objects_and_memory_rise_and_fall() {
	begin
	await_idle_module
	remember contexts sockets endpoints pipes connections connects {message,connection,socket}_bytes
	"$peer" type=pull bind="$at" pause &
	server=$!
	"$peer" type=push connect="$at" send="$(printf %50000s '')" pause &
	eventually grew contexts=2 sockets=2 endpoints=2 pipes=2 connections=2 connects=2
	(($(<$sys/message_bytes) >= 50000 && $(<$sys/connection_bytes) && $(<$sys/socket_bytes)))
	kill $server $!
	eventually grew contexts=0 sockets=0 endpoints=0 pipes=0 connections=0 connects=2 \
		{message,connection,socket}_bytes=0
}

refusals_and_drops_are_counted() {
	begin
	remember refusals_sent refusals_received drops
	serve sender --push --connect "$at" --data lost
	sender=$pid
	eventually lists 'push +(waiting|connecting) +0 +1 '
	start out --pull --bind "$at" --refuse no
	expect_status 3 wait $sender
	eventually grew refusals_sent=1 refusals_received=1 drops=1
}

tap_run each_file_is_documented_and_holds_one_value the_versions_are_the_sources \
	objects_and_memory_rise_and_fall refusals_and_drops_are_counted
