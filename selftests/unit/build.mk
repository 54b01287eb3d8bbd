# SPDX-License-Identifier: MIT

$(B)/selftests/unit/text: $(call sanitized,lib/core/text.c lib/core/names.c lib/base/error.c \
					    lib/base/z85.c lib/net/address.c)
$(B)/selftests/unit/key_text: $(call sanitized,lib/core/key_text.c lib/base/z85.c lib/base/error.c)
$(B)/selftests/unit/msg: $(call sanitized,lib/xs/msg.c lib/core/msg.c lib/base/error.c)

TEST_PACKAGES += g++

$(B)/selftests/unit/endpoint_parse: $(call sanitized,lib/net/endpoint_parse.c)
$(B)/selftests/unit/framing: $(call sanitized,lib/bridge/crossroads/frames.c)

include selftests/unit/model/sources.mk
MODEL_TESTS := $(addprefix selftests/unit/,stream queue trie wire)

$(call sanitized,$(MODEL_SOURCES) $(MODEL_TESTS:=.c)): FLAGS += $(MODEL_FLAGS)
$(addprefix $(B)/,$(MODEL_TESTS)): $(call sanitized,$(MODEL_SOURCES))

$(call sanitized,selftests/unit/provider.c kmod/transport/rdma/provider.c): FLAGS += $(MODEL_FLAGS)
$(B)/selftests/unit/provider: $(call sanitized,kmod/transport/rdma/provider.c)

include selftests/unit/zmtp_model/sources.mk
$(call sanitized,selftests/unit/zmtp.c selftests/unit/zmtp_model/model.c): FLAGS += -Iselftests/unit/model
$(B)/selftests/unit/zmtp: private LIBS += -lsodium
$(B)/selftests/unit/zmtp: $(call sanitized,$(ZMTP_MODEL) selftests/unit/model/choices.c)

include selftests/unit/noise_model/sources.mk
NOISE_TESTS := $(addprefix selftests/unit/,noise noise_reference)
TEST_PACKAGES += libb2-dev python3-dissononce

$(call sanitized,$(NOISE_MODEL) $(NOISE_TESTS:=.c)): FLAGS += $(MODEL_FLAGS)
$(addprefix $(B)/,$(NOISE_TESTS)): private LIBS += $(NOISE_LIBS)
$(addprefix $(B)/,$(NOISE_TESTS)): $(call sanitized,$(NOISE_MODEL) selftests/unit/model/choices.c)

TEST_PACKAGES += spin abigail-tools

.PHONY: abi-baselines

abi-baselines: userspace ## record the uapi and the libraries' ABI anew, after adding to them
	$(Q)tools/need-packages abigail-tools
	$(Q)selftests/unit/abi/record selftests/unit/abi
