# SPDX-License-Identifier: MIT

EXAMPLES := $(patsubst Documentation/%.c,$(B)/%,$(wildcard Documentation/examples/*.c))

$(B)/obj/Documentation/examples/%.o: FLAGS += $(ATMI_FLAGS) -Wno-unused-parameter
$(B)/examples/%: private TO_LIBDIR := /../lib

$(EXAMPLES): $(B)/%: $(B)/obj/Documentation/%.o $(LIBKXS)
	$(LINK_PROGRAM)

$(filter %_server %_client,$(EXAMPLES)): $(LIBATMI)
$(B)/examples/libevent: private LIBS += -levent_core

# Only the tests may need more than libc.
userspace: $(filter-out %/libevent,$(EXAMPLES))
test-needs-examples: $(B)/examples/libevent

TEST_PACKAGES += libevent-dev python3-zmq python3-numpy
