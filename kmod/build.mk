# SPDX-License-Identifier: GPL-2.0

KDIR ?= $(firstword $(wildcard /lib/modules/$(shell uname -r)/build) \
		    $(shell ls -dvr /lib/modules/*/build 2>/dev/null))
KERNEL_RELEASE := $(shell cut -sd'"' -f2 '$(KDIR)/include/generated/utsrelease.h' 2>/dev/null)
MODULEDIR ?= /lib/modules/$(KERNEL_RELEASE)/updates
UDEVDIR ?= $(if $(filter /usr,$(PREFIX)),/usr/lib,/etc)/udev/rules.d

BUILD_PACKAGES += kmod

# $(call kbuild,HEADERS,FOLDER[,WRAPPER]) is a command that builds FOLDER/kmod/kxs.ko. Kbuild writes
# beside the sources, so each kernel gets its own tree of links to them.
kbuild = mkdir -p $(2) && find $(2) -xtype l -delete && \
	 cp -rsf '$(CURDIR)/kmod' '$(CURDIR)/uapi' $(2) && \
	 $(3) $(MAKE) -C $(1) M='$(abspath $(2))/kmod' KXS_VERSION=$(VERSION) W=1 modules

MODULE_FILES := $(call into,$(MODULEDIR),$(B)/kmod/$(KERNEL_RELEASE)/kmod/kxs.ko) \
		$(call into,$(UDEVDIR),kmod/60-kxs.rules)

.PHONY: module kernel-headers install-module uninstall-module

kernel-headers:
ifeq ($(KERNEL_RELEASE),)
	@echo 'No kernel headers $(if $(KDIR),in $(KDIR),are installed).' \
	      'Run `make deps`, or name their folder with KDIR=.' >&2
	@echo '`make userspace` needs none, and `make test` fetches its own.' >&2
	@false
endif

WITH_OFED = OFED='$(OFED)' kmod/with-ofed $(KERNEL_RELEASE)

module: kernel-headers ## build only the module, for KDIR; OFED=no or OFED=FOLDER for NVIDIA's stack
	+$(Q)$(call kbuild,'$(KDIR)',$(B)/kmod/$(KERNEL_RELEASE),$(WITH_OFED)) \
		$(if $(shell command -v pahole),,CONFIG_DEBUG_INFO_BTF_MODULES=)

install-module: module
	$(Q)tools/install-files add '$(DESTDIR)' $(MODULE_FILES)
ifeq ($(DESTDIR),)
	/usr/sbin/groupadd --system --force kxs
	/sbin/depmod $(KERNEL_RELEASE)
	@echo 'kxs will be loaded at boot. To use it now: modprobe kxs; kxsstat --check'
endif

uninstall-module: kernel-headers
	$(Q)tools/install-files remove '$(DESTDIR)' $(MODULE_FILES)
ifeq ($(DESTDIR),)
	/sbin/depmod $(KERNEL_RELEASE)
	@# While the device is there, its group's number must not pass to another group.
	@if [ -e /dev/kxs ]; then echo 'kxs is still loaded. To finish: rmmod kxs; groupdel kxs'; \
	 elif getent group kxs >/dev/null; then /usr/sbin/groupdel kxs; fi
endif
