# SPDX-License-Identifier: MIT

# On 6.1 and 6.12, rxe carries traffic only in the initial namespace. So this topic always runs
# on the newest kernel: see selftests/run.
test-needs-namespaces: $(if $(filter $(NEWEST_KERNEL),$(KERNEL)),guest-module,newest-module)

.PHONY: newest-module
newest-module:
	+$(Q)$(call guest_kbuild,$(NEWEST_KERNEL),$(B)/kmod/$(NEWEST_KERNEL))
