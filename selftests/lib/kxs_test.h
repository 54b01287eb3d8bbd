/* SPDX-License-Identifier: MIT */
/* The one header of a test: the harness, and the vocabulary that the headers below describe. */
#ifndef KXS_TEST_H
#define KXS_TEST_H

#include <poll.h>

#include <kselftest_harness.h>

#include "check.h"
#include "events.h"
#include "guest.h"
#include "large.h"
#include "messages.h"
#include "sockets.h"

enum { KIB = 1024, MIB = 1024 * KIB };

/* TEST_F(all, NAME) runs once on each transport. A plain TEST() is on rdma://. */
FIXTURE(all) {};
FIXTURE_VARIANT(all) { const char *scheme; };
FIXTURE_VARIANT_ADD(all, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(all, inproc) { "inproc" };
FIXTURE_VARIANT_ADD(all, ipc) { "ipc" };
FIXTURE_VARIANT_ADD(all, tcp) { "tcp" };
FIXTURE_SETUP(all) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(all) {}

/* The transports that the module carries itself. */
FIXTURE(kernel) {};
FIXTURE_VARIANT(kernel) { const char *scheme; };
FIXTURE_VARIANT_ADD(kernel, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(kernel, inproc) { "inproc" };
FIXTURE_SETUP(kernel) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(kernel) {}

/* The transports that reach another process. */
FIXTURE(remote) {};
FIXTURE_VARIANT(remote) { const char *scheme; };
FIXTURE_VARIANT_ADD(remote, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(remote, ipc) { "ipc" };
FIXTURE_VARIANT_ADD(remote, tcp) { "tcp" };
FIXTURE_SETUP(remote) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(remote) {}

/* The transports that have IP addresses. */
FIXTURE(ip) {};
FIXTURE_VARIANT(ip) { const char *scheme; };
FIXTURE_VARIANT_ADD(ip, rdma) { "rdma" };
FIXTURE_VARIANT_ADD(ip, tcp) { "tcp" };
FIXTURE_SETUP(ip) { use_transport(variant->scheme); }
FIXTURE_TEARDOWN(ip) {}

#endif
