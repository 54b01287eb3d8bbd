#!/bin/bash
# SPDX-License-Identifier: MIT
# czmq's own tests, but for zbeacon's, which needs a network with broadcasts.
. selftests/suites/suite.sh

mapfile -t names < <(build/suites/czmq --list | awk '$1 ~ /^z/ && $1 != "zbeacon" { print $1 }')
run_czmq "${names[@]}" | judge czmq 29 whole
