# SPDX-License-Identifier: MIT

TEST_PACKAGES += jq
