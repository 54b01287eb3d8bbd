# SPDX-License-Identifier: MIT

TOOLS := $(patsubst tools/%,$(B)/bin/%,$(wildcard tools/kxscat tools/kxskey tools/kxsrun tools/kxsstat))

$(foreach tool,$(TOOLS),$(eval $(tool): $(call objects,$(wildcard tools/$(notdir $(tool))/*.c))))

$(TOOLS): $(call objects,$(wildcard tools/common/*.c)) $(LIBKXS)
	$(LINK_PROGRAM)

$(B)/bin/kxsrun: $(call objects,lib/net/endpoint_parse.c)
# With it, keys can be made on a host that has no module.
$(B)/bin/kxskey: private LIBS += -lsodium

userspace: $(TOOLS)

INSTALL += $(call into,$(BINDIR),$(TOOLS))
