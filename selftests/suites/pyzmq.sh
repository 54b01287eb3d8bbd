#!/bin/bash
# SPDX-License-Identifier: MIT
# pyzmq's own tests.
. selftests/suites/suite.sh

# Two files test pyzmq's declarations for mypy and Cython. They fail here on the real libzmq too.
mapfile -t files < <(find "$pyzmq_tests" -name 'test_*.py' ! -name test_mypy.py \
	! -name test_cython.py -printf '%f\n' | sort)
# When the green test_tracker loses its race, it lingers for ever for a peer that it never started.
export PYTEST_ADDOPTS="-k 'not (TestSocketGreen and test_tracker)'"
run_pyzmq "${files[@]}" | judge pyzmq 385 whole
