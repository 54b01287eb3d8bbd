# SPDX-License-Identifier: MIT

.PHONY: test-release

test-release: test-packages ## mix the first release with today's code; MIX and T narrow it
	+$(Q)MIX='$(MIX)' selftests/release/run $(if $(T),$(CHOSEN))

# For unit/release_verdicts.sh too.
TEST_PACKAGES += git
