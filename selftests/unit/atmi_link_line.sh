#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds servers against an installed tree as Enduro/X's users do. They run where there is no module.
. selftests/lib/tap.sh

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
env -u MAKEFLAGS make install-userspace DESTDIR="$prefix" PREFIX=/opt >/dev/null
private=$prefix/opt/lib/kxs

# write_server [MAIN'S BODY]: its periodic callback ends it with 256, or SIGTERM does.
write_server() {
	cat >"$scratch/server.c" <<-END
		#include <atmi.h>
		#include <signal.h>
		#include <stdio.h>
		#include <userlog.h>
		static int tick(void) { return userlog("tick") + 256; }
		int tpsvrinit(int argc, char **argv)
		{
			printf("init %s,", argv[argc - 1]);
			return argc > 2 ? tpext_addperiodcb(1, tick) : raise(SIGTERM);
		}
		void tpsvrdone(void) { puts("done"); }
		${1:+int main(int argc, char **argv) { return $1; \}}
	END
}

# link_and_run SERVER-LIBRARY [COMPILER FLAG...]
link_and_run() {
	cc -Wall -Werror "${@:2}" -I"$prefix/opt/include/kxs" -o "$scratch/server" \
		"$scratch/server.c" -L"$private" "-l$1" -latmi -lubf -lnstd -lpthread -lrt -lm
	for folder in "$private" "$prefix/opt/lib"; do
		expect_equal "$(LD_LIBRARY_PATH=$folder "$scratch/server" word)" 'init word,done'
	done
}

atmisrv_brings_main() {
	write_server
	link_and_run atmisrv -std=c99 -pedantic -fvisibility=hidden
	LD_LIBRARY_PATH=$private expect_status 0 "$scratch/server" word
	LD_LIBRARY_PATH=$private expect_status 1 "$scratch/server" two words
}

atmisrvnomain_leaves_main_to_the_program() {
	write_server 'ndrx_main(argc, argv)'
	link_and_run atmisrvnomain -x c++
}

atmisrvinteg_takes_hooks() {
	write_server 'ndrx_main_integra(argc, argv, tpsvrinit, tpsvrdone, 0)'
	sed -i 's/tpsvr[a-z]*/NDRX_INTEGRA(&)/g' "$scratch/server.c"
	link_and_run atmisrvinteg
}

pkg_config_names_the_library() {
	local flags

	write_server 'ndrx_main(argc, argv)'
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$prefix PKG_CONFIG_PATH=$prefix/opt/lib/pkgconfig \
		pkg-config --cflags --libs kxs-atmi)
	cc -o "$scratch/server" "$scratch/server.c" "${flags[@]}"
	expect_equal "$(LD_LIBRARY_PATH=$prefix/opt/lib "$scratch/server" word)" 'init word,done'
}

all_that_is_declared_is_there() {
	local declared exported

	declared=$(sed -n 's/^[a-z]* \**\([_a-z0-9]*\)(.*/\1/p' lib/atmi/include/*.h |
		grep -v '^tpsvr' | sort)
	exported=$(nm -D --defined-only "$private/libatmi.so" | sed -n 's/.* T \(.*\)@@.*/\1/p' | sort)
	expect_equal "$exported" "$declared"
}

tap_run atmisrv_brings_main atmisrvnomain_leaves_main_to_the_program atmisrvinteg_takes_hooks \
	pkg_config_names_the_library all_that_is_declared_is_there
