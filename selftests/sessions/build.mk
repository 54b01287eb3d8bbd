# SPDX-License-Identifier: MIT

SESSION_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/sessions/*.c))

$(SESSION_TESTS): $(call objects,selftests/sessions/support/relay.c selftests/wire/peer/link.c)
$(SESSION_TESTS): private LIBS += -lrdmacm -libverbs
