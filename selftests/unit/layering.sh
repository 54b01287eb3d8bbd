#!/bin/bash
# SPDX-License-Identifier: MIT
# The check of who may include whom notices a wrong include, also one made through a header.
. selftests/lib/tap.sh

wrong_includes_are_named() {
	cp -r kmod lib uapi "$scratch"
	echo '#include "core/pattern.h"' >>"$scratch/kmod/transport/transports.h"
	echo '#include "../core/core.h"' >>"$scratch/lib/bridge/loop.c"
	expect_status 1 tools/lint/includes "$scratch" >"$scratch/output"
	grep -q '^kmod/transport/inproc.c: .* kmod/core/pipe.h$' "$scratch/output"
	grep -q '^lib/bridge/loop.c: .* lib/core/core.h$' "$scratch/output"
	expect_status 1 grep -q '^kmod/pattern' "$scratch/output"
}

tap_run wrong_includes_are_named
