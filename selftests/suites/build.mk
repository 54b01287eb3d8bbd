# SPDX-License-Identifier: MIT
#
# Other projects' tests, from Debian's packages. They are linked with the system's libzmq.

TEST_PACKAGES += g++ dpkg-dev libzmq3-dev libczmq-dev python3-zmq python3-pytest \
		 python3-pytest-asyncio python3-pytest-timeout python3-tornado python3-gevent \
		 python3-numpy

SUITES := $(B)/suites
ZMQ_SOURCE := $(SUITES)/sources/zeromq3

# The rest of libzmq's programs need the draft API, a fuzzer, tipc, vmci, ws or a capability.
LIBZMQ_PROGRAMS := $(file <selftests/suites/libzmq-programs)
# These run again with rdma:// and the guest's address in place of TCP's loopback.
RDMA_PROGRAMS := $(file <selftests/suites/rdma-programs)

SUITE_FLAGS := -O0 -w -I$(SUITES) $(addprefix -I$(ZMQ_SOURCE)/,include external/unity) \
	       -DZMQ_CUSTOM_PLATFORM_HPP -DUNITY_USE_COMMAND_LINE_ARGS -DUNITY_EXCLUDE_FLOAT
SUITE_HELPERS := testutil testutil_monitoring testutil_security testutil_unity

# test_capabilities holds zmq_has() against this.
$(SUITES)/platform.hpp:
	$(Q)sources=$$(selftests/suites/get-sources) && mkdir -p $(@D) && \
		ln -sfn "$$sources" $(@D)/sources
	$(Q)mkdir -p $(@D)/rdma-source && for file in $(ZMQ_SOURCE)/tests/test*pp; do \
		sed -E 's,tcp://(127\.0\.0\.1|localhost),rdma://192.0.2.1,g; s,"\.\./,"'"$$PWD"'/$(ZMQ_SOURCE)/,' \
			$$file >$(@D)/rdma-source/$${file##*/}; done
	$(Q)printf '#define %s 1\n' $(addprefix ZMQ_HAVE_,LINUX IPC CURVE OPENPGM SO_PEERCRED UIO) \
		HAVE_FORK HAVE_MKDTEMP >$@

$(SUITES)/unity.o: $(SUITES)/platform.hpp
	$(Q)$(CC) $(SUITE_FLAGS) -c -o $@ $(ZMQ_SOURCE)/external/unity/unity.c

$(SUITES)/stubs.o: selftests/suites/stubs.cpp $(SUITES)/platform.hpp
	$(Q)$(CXX) -c -o $@ $<

# $(call suite_rules,FOLDER,SOURCES)
define suite_rules
$(SUITES)/$(1)/%.o: $(SUITES)/platform.hpp
	$$(call announce,CXX)
	$(Q)$$(CXX) $(SUITE_FLAGS) -c -o $$@ $(2)/$$*.cpp

$(SUITES)/$(1)/test_%: $(SUITE_HELPERS:%=$(SUITES)/$(1)/%.o) $(SUITES)/unity.o $(SUITES)/stubs.o
	$$(call announce,CXX)
	$(Q)$$(CXX) $(SUITE_FLAGS) -o $$@ $(2)/test_$$*.cpp $$^ -lzmq -lsodium -pthread

.SECONDARY: $(SUITE_HELPERS:%=$(SUITES)/$(1)/%.o)
endef

$(eval $(call suite_rules,libzmq,$(ZMQ_SOURCE)/tests))
$(eval $(call suite_rules,rdma,$(SUITES)/rdma-source))
$(SUITES)/rdma/%: private CXX += -Dzmq_connect=connect_in_order

$(SUITES)/czmq: $(SUITES)/platform.hpp
	$(call announce,CC)
	$(Q)$(CC) -w -o $@ $(SUITES)/sources/czmq/src/czmq_selftest.c -lczmq -lzmq

test-needs-suites: $(LIBZMQ_PROGRAMS:%=$(SUITES)/libzmq/test_%) \
		   $(RDMA_PROGRAMS:%=$(SUITES)/rdma/test_%) $(SUITES)/czmq

.PHONY: test-zeromq

test-zeromq: ## libzmq's, pyzmq's and czmq's own tests, on kxs's libzmq
	$(Q)$(MAKE) test T='zeromq suites'
