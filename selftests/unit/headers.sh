#!/bin/bash
# SPDX-License-Identifier: MIT
# The installed headers, the library's exports and the man pages, checked against each other.
. selftests/lib/tap.sh

compile_each_header() {
	local header

	for header in lib/include/xs/*.h; do
		echo "#include <xs/${header##*/}>" |
			"$@" -Ilib/include -pedantic -Wall -Wextra -Werror -fsyntax-only -
	done
}

declared_calls() {
	grep -ohP '^(?!typedef)[a-z].*?\b\Kk?xs_\w+(?=\()' lib/include/xs/{xs,kxs,kxs_calls}.h | sort
}

headers_compile_alone_as_c99() {
	compile_each_header gcc -x c -std=c99
}

headers_compile_alone_as_cxx() {
	compile_each_header g++ -x c++ -std=c++11
}

cxx_programs_link() {
	g++ -x c++ -Ilib/include -o "$scratch/program" - -Lbuild/lib -lkxs <<-EOF
		#include <xs/kxs.h>
		int main() { return !xs_strerror(ETERM) || *kxs_type_name(XS_PUSH) != 'p'; }
	EOF
	LD_LIBRARY_PATH=build/lib "$scratch/program"
}

the_library_exports_just_what_is_declared() {
	expect_equal "$(nm -D --defined-only --without-symbol-versions build/lib/libkxs.so.1 |
			awk '$2 != "A" { print $3 }' | sort)" "$(declared_calls)"
}

each_call_has_a_man_page() {
	local call

	for call in $(declared_calls); do
		[[ -e Documentation/man/$call.3 || -e build/man/$call.3 ]] || fail "none for $call"
	done
}

man_pages_format_with_no_warning() {
	local page

	for page in Documentation/man/*.[1-8]; do
		expect_equal "$(groff -k -t -mandoc -Tutf8 -ww -z "$page" 2>&1)" ''
	done
}

tap_run headers_compile_alone_as_c99 headers_compile_alone_as_cxx cxx_programs_link \
	the_library_exports_just_what_is_declared each_call_has_a_man_page \
	man_pages_format_with_no_warning
