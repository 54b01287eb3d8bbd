#!/bin/bash
# SPDX-License-Identifier: MIT
# libzmq's own test programs.
. selftests/suites/suite.sh

read -rd "" -a names <selftests/suites/libzmq-programs
run_programs libzmq "${names[@]}" | judge libzmq 85 whole
