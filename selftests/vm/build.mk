# SPDX-License-Identifier: MIT

KERNEL ?= $(if $(filter test-debug,$(MAKECMDGOALS)),debug,6.12)
export KERNEL

TEST_PACKAGES += qemu-system-x86 busybox-static cpio xz-utils zstd libelf1 iproute2 procps \
		 mount ibverbs-providers librdmacm-dev libibverbs-dev

# The kselftest headers and checkpatch, which only the kernel's source package has.
LINUX_TOOLS := $(B)/linux/checkpatch.pl

$(LINUX_TOOLS):
	$(Q)source=$$(selftests/vm/get-source) && mkdir -p $(@D) && cp "$$source"/tools/* $(@D)

# $(call guest_kbuild,KERNEL,FOLDER) is $(kbuild) for a guest's kernel. BTF would need pahole.
guest_kbuild = kernel=$$(selftests/vm/get-kernel $(1)) && \
	       $(call kbuild,"$$kernel/build",$(2),selftests/vm/with-toolchain "$$kernel") \
	       CONFIG_DEBUG_INFO_BTF_MODULES=

.PHONY: test-packages guest-module guest demo shell

test-packages:
	$(Q)tools/need-packages $(sort $(BUILD_PACKAGES) $(TEST_PACKAGES))

guest-module: ## build only the module, for a guest's KERNEL
	+$(Q)$(call guest_kbuild,$(KERNEL),$(B)/kmod/$(KERNEL))

# A second make, because nothing can be compiled until the packages are there.
guest: test-packages ## install, fetch and build all that a guest needs
	$(Q)$(MAKE) $(PARALLEL) guest-module userspace

demo: guest ## show kxs at work in a guest
	$(Q)selftests/vm/run -- Documentation/examples/demo.sh

shell: guest ## open a shell in a guest that has kxs loaded
	$(Q)selftests/vm/run --interactive
