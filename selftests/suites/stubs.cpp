// SPDX-License-Identifier: MIT

#include <cstdlib>
#include <cstring>
#include <unistd.h>
#include <zmq.h>

// test_security_curve calls these, which libzmq does not export.
namespace zmq
{
void random_open() {}
void random_close() {}
void zmq_abort(const char *) { std::abort(); }
}

// For the build on RDMA. Several tests count on peers joining in the order of their connects,
// which is all but certain on TCP's loopback, and not on a fabric.
extern "C" int connect_in_order(void *socket, const char *endpoint)
{
	int result = zmq_connect(socket, endpoint);

	if (!result && !std::strncmp(endpoint, "rdma:", 5))
		usleep(100000);
	return result;
}
