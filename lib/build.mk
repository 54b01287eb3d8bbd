# SPDX-License-Identifier: MIT

# What a program that calls kxs names as a prerequisite.
LIBKXS := $(B)/lib/libkxs.so

# All but a front end.
LIB_FOLDERS := base net bridge bridge/crossroads bridge/zmtp core
# CURVE needs libsodium, which libkxs does without.
LIB_CORE := $(call objects,$(filter-out %/curve.c,$(wildcard $(LIB_FOLDERS:%=lib/%/*.c))))

# libxs.so.2 is the same code under Crossroads' name. It stays in a private folder, so that only
# programs that are pointed at it get it in place of the original.
$(B)/lib/libkxs.so.1 $(B)/lib/kxs/libxs.so.2: $(LIB_CORE) $(call objects,$(wildcard lib/xs/*.c)) \
					      lib/libkxs.map
	$(LINK_LIBRARY)

# A name lookup may outlive xs_term(), so dlclose() must leave its code in place.
$(B)/lib/libkxs.so.1 $(B)/lib/kxs/libxs.so.2: private LIBS += -Wl,-z,nodelete

$(B)/lib/%.so: $(B)/lib/%.so.1
	$(Q)ln -sf $(<F) $@

$(B)/lib/kxs/libxs.so: $(B)/lib/kxs/libxs.so.2
	$(Q)ln -sf $(<F) $@

# Always remade, as PREFIX may differ from the last run's.
$(B)/pkgconfig/%.pc: lib/%.pc.in FORCE
	$(Q)mkdir -p $(@D) && rm -f $@
	$(Q)sed -e '/^#/d' -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' $< >$@

userspace: $(LIBKXS) $(B)/lib/kxs/libxs.so

INSTALL += $(call into,$(LIBDIR),$(LIBKXS) $(LIBKXS).1)
INSTALL += $(call into,$(LIBDIR)/pkgconfig,$(B)/pkgconfig/kxs.pc)
INSTALL += $(call into,$(LIBDIR)/kxs,$(B)/lib/kxs/libxs.so $(B)/lib/kxs/libxs.so.2)
INSTALL += $(call into,$(LIBDIR)/kxs/pkgconfig,$(B)/pkgconfig/libxs.pc)
INSTALL += $(call into,$(INCLUDEDIR)/xs,$(wildcard lib/include/xs/*.h))
