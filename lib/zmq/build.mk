# SPDX-License-Identifier: MIT

BUILD_PACKAGES += libsodium-dev

# In a private folder, so that only programs that are pointed at it get it in place of libzmq.
LIBZMQ := $(B)/lib/kxs/libzmq.so.5

$(LIBZMQ): private LIBS += -lsodium -Wl,-z,nodelete -Wl,-Bsymbolic-functions
$(LIBZMQ): $(LIB_CORE) $(call objects,lib/bridge/zmtp/curve.c $(wildcard lib/zmq/*.c)) \
	   lib/zmq/libzmq.map
	$(LINK_LIBRARY)

userspace: $(LIBZMQ)

INSTALL += $(call into,$(LIBDIR)/kxs,$(LIBZMQ))
