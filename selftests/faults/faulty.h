/* SPDX-License-Identifier: MIT */
/* TEST_F(faulty, NAME) may inject faults. Afterwards the module must hold nothing at all. */
#ifndef KXS_TEST_FAULTY_H
#define KXS_TEST_FAULTY_H

#include "kxs_test.h"

#define DEBUGFS "/sys/kernel/debug/"

static inline void set_allocators(const char *knob, const char *value)
{
	write_file(text_of(DEBUGFS "failslab/%s", knob), value);
	write_file(text_of(DEBUGFS "fail_page_alloc/%s", knob), value);
}

FIXTURE(faulty) {};
FIXTURE_VARIANT(faulty) { const char *scheme; };
FIXTURE_VARIANT_ADD(faulty, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(faulty, inproc) { "inproc" };

FIXTURE_SETUP(faulty)
{
	use_transport(variant->scheme);
	set_allocators("verbose", "0");
	set_allocators("ignore-gfp-wait", "N");
	write_file(DEBUGFS "fail_usercopy/verbose", "0");
	write_file(DEBUGFS "fail_page_alloc/min-order", "0");
	write_file(DEBUGFS "failslab/cache-filter", "N");
}

FIXTURE_TEARDOWN_PARENT(faulty)
{
	set_allocators("probability", "0");
	await_idle_module();
	EVENTUALLY(!module_counter("connection_bytes") && !module_counter("socket_bytes"));
	EVENTUALLY(!module_counter("region_bytes") && !module_counter("lent_bytes"));
}

#endif
