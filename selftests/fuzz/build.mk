# SPDX-License-Identifier: MIT

include selftests/unit/model/sources.mk selftests/unit/zmtp_model/sources.mk
include selftests/unit/noise_model/sources.mk

FUZZ_PACKAGES := clang libclang-rt-dev libb2-dev
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard selftests/fuzz/targets/*.c)))
FUZZERS := $(addprefix $(B)/fuzz/,$(FUZZ_TARGETS))

TEST_PACKAGES += $(FUZZ_PACKAGES)

FUZZED_IN_LIB := $(addprefix lib/,bridge/crossroads/frames.c bridge/multicast_receiver.c \
				  net/endpoint_parse.c atmi/message.c)
fuzzed = $(patsubst %.c,$(B)/obj/fuzz/%.o,$(1))
FUZZ_FLAGS := -fsanitize=fuzzer $(SANITIZE) -fprofile-instr-generate=/dev/null -fcoverage-mapping

$(B)/obj/fuzz/% $(FUZZERS): override CC := clang
# Unlike gcc, clang objects to short initializers, and to static_assert() with no message.
$(B)/obj/fuzz/%.o: FLAGS += $(FUZZ_FLAGS) $(MODEL_FLAGS) $(ATMI_FLAGS) \
			    -Wno-missing-field-initializers -Wno-c2x-extensions
$(B)/obj/fuzz/%.o: %.c Makefile
	$(COMPILE)

$(FUZZERS): $(B)/fuzz/%: $(call fuzzed,selftests/fuzz/targets/%.c selftests/unit/model/choices.c)
	$(LINK_PROGRAM) $(FUZZ_FLAGS)

$(addprefix $(B)/fuzz/,offer reject proof records queue trie): $(call fuzzed,$(MODEL_SOURCES))
$(B)/fuzz/framing $(B)/fuzz/pgm: $(call fuzzed,lib/bridge/crossroads/frames.c)
$(B)/fuzz/pgm: $(call fuzzed,lib/bridge/multicast_receiver.c)
$(B)/fuzz/zmtp: private LIBS += -lsodium
$(B)/fuzz/zmtp: $(call fuzzed,$(ZMTP_MODEL))
$(B)/fuzz/noise: private LIBS += $(NOISE_LIBS)
$(B)/fuzz/noise: $(call fuzzed,$(NOISE_MODEL))
$(B)/fuzz/endpoint: $(call fuzzed,lib/net/endpoint_parse.c)
$(B)/fuzz/atmi: $(call fuzzed,lib/atmi/message.c)

test-needs-fuzz: $(FUZZERS)

.PHONY: fuzz fuzz-coverage

fuzz: ## fuzz each parser for FUZZ_SECONDS (600); FUZZ_TARGETS='NAME...' for some
	$(Q)tools/need-packages $(FUZZ_PACKAGES)
	$(Q)$(MAKE) $(PARALLEL) --keep-going $(FUZZ_TARGETS:%=fuzz-run-%)

fuzz-run-%: $(B)/fuzz/% FORCE
	$(Q)selftests/fuzz/run $* $(FUZZ_SECONDS)

fuzz-coverage: $(FUZZERS) ## show how many of the parsers' lines `make fuzz` has reached
	$(Q)tools/need-packages llvm
	$(Q)selftests/fuzz/coverage '$(FUZZ_TARGETS)' $(PURE_SOURCES) $(FUZZED_IN_LIB) \
		$(ZMTP_SOURCES) $(NOISE_SOURCES)
