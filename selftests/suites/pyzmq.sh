#!/bin/bash
# SPDX-License-Identifier: MIT
# pyzmq's own tests.
. selftests/suites/suite.sh

# Two files test pyzmq's declarations for mypy and Cython. They fail here on the real libzmq too.
mapfile -t files < <(find "$pyzmq_tests" -name 'test_*.py' ! -name test_mypy.py \
	! -name test_cython.py -printf '%f\n' | sort)
run_pyzmq "${files[@]}" | judge pyzmq 385 whole
