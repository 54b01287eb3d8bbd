# SPDX-License-Identifier: MIT

TEST_PACKAGES += jq python3-zmq
