# SPDX-License-Identifier: MIT

TEST_PACKAGES += libzmq3-dev python3-zmq jq

$(patsubst %.c,$(B)/%,$(wildcard selftests/zeromq/*.c)): \
	$(call objects,selftests/zeromq/support/apis.c selftests/bridge/support/raw.c)

# The quick part of the topic "suites".
test-needs-zeromq: userspace $(addprefix $(B)/suites/,czmq rdma/test_spec_router \
		   $(patsubst %,libzmq/test_%,$(file <selftests/zeromq/quick-programs)))
