# SPDX-License-Identifier: MIT

# The pure part of ZMTP, and its model.
ZMTP_SOURCES := $(patsubst %,lib/bridge/zmtp/%.c,commands curve decode encode handshake mechanisms \
						 metadata)
ZMTP_MODEL := $(ZMTP_SOURCES) lib/bridge/crossroads/frames.c selftests/unit/zmtp_model/model.c
