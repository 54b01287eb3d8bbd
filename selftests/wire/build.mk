# SPDX-License-Identifier: MIT

WIRE_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/wire/*.c))

$(WIRE_TESTS): $(call objects,$(wildcard selftests/wire/peer/*.c selftests/wire/support/*.c))
$(WIRE_TESTS): private LIBS += -lrdmacm -libverbs -lsodium -lb2

TEST_PACKAGES += libb2-dev
