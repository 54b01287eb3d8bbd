# SPDX-License-Identifier: MIT

# Where Debian's Python looks, under /usr/local.
PYTHON_VERSION := $(shell python3 -V 2>/dev/null | sed -E 's/Python ([0-9]+\.[0-9]+).*/\1/')
PYTHONDIR ?= $(PREFIX)/lib/python$(or $(PYTHON_VERSION),3)/dist-packages

INSTALL += $(call into,$(PYTHONDIR)/kxs,$(wildcard lib/python/kxs/*.py) lib/python/kxs/py.typed)
