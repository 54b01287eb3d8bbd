# SPDX-License-Identifier: MIT

MODULES_LOAD_DIR ?= $(UDEVDIR:%/udev/rules.d=%)/modules-load.d
MODULE_FILES += $(call into,$(MODULES_LOAD_DIR),tools/packaging/modules-load/kxs.conf)

DIST := kxs-$(VERSION)
DEB_PACKAGES := build-essential debhelper dh-dkms dh-python fakeroot libpgm-dev libsodium-dev \
		lintian pkgconf python3

# For selftests/unit/module_build.sh.
TEST_PACKAGES += dkms

.PHONY: dist deb test-install

# An unpacked archive is no repository, but holds nothing else than the sources and build/.
dist: ## pack the sources into build/kxs-VERSION.tar.gz
	$(call announce,TAR,$(B)/$(DIST).tar.gz) && mkdir -p $(B)
	$(Q)if [ -e .git ]; then git ls-files -z; \
	    else find . -path ./$(B) -prune -o ! -type d -printf '%P\0' | LC_ALL=C sort -z; fi \
	    >$(B)/dist-files
	$(Q)tar --create --gzip --file $(B)/$(DIST).tar.gz --owner=0 --group=0 --numeric-owner \
		--mode=go=rX --transform 's|^|$(DIST)/|S' --null --files-from $(B)/dist-files

deb: dist ## build the Debian packages in build/deb/, and check them with lintian
	$(Q)tools/need-packages $(DEB_PACKAGES)
	$(Q)tools/packaging/build-debs $(B)/$(DIST).tar.gz $(VERSION) $(B)/deb

test-install: deb ## install into a clean Debian root, both ways, and boot it; needs root
	$(Q)tools/need-packages mmdebstrap e2fsprogs qemu-system-x86 git
	$(Q)tools/packaging/test/run $(B)/deb $(B)/test-install
