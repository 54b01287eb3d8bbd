#!/bin/bash
# SPDX-License-Identifier: MIT
# libzmq's tests of the patterns, built with rdma:// in place of TCP's loopback.
. selftests/suites/suite.sh

read -rd "" -a names <selftests/suites/rdma-programs
run_programs rdma "${names[@]}" | judge rdma "${#names[@]}" whole
