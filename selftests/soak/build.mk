# SPDX-License-Identifier: MIT

SOAK_SECONDS ?= 1200
SOAK_SEED ?= 1
TEST_HELPERS += soak/soak

$(B)/selftests/soak/soak: $(call objects,$(wildcard selftests/soak/streams/*.c))

.PHONY: soak

soak: guest ## two guests, mixed traffic and a fault every few seconds, for SOAK_SECONDS
	$(Q)$(MAKE) $(PARALLEL) $(B)/selftests/soak/soak
	$(Q)selftests/vm/run --two --out $(B)/soak --timeout $$(($(SOAK_SECONDS) + 600)) -- \
		selftests/soak/in-guest $(SOAK_SECONDS) $(SOAK_SEED)
