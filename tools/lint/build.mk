# SPDX-License-Identifier: MIT

LINT_KERNELS := 6.12 6.1

# These ask for what only the kernel has: u32, __printf(), kstrtol(), strscpy(), ARRAY_SIZE(),
# fallthrough, and READ_ONCE() in place of volatile.
KERNEL_ONLY := PREFER_KERNEL_TYPES PREFER_DEFINED_ATTRIBUTE_MACRO SSCANF_TO_KSTRTO STRCPY STRNCPY \
	       ARRAY_SIZE PREFER_FALLTHROUGH VOLATILE BIT_MACRO
# These object to names and types that C11, libc and the Crossroads API have fixed.
KERNEL_ONLY += CAMELCASE NEW_TYPEDEFS
# In userspace an errno is positive, as the pthread calls return it.
KERNEL_ONLY += USE_NEGATIVE_ERRNO
# This one misreads "static inline const char *f()".
KERNEL_ONLY += STATIC_CONST

.PHONY: lint lint-files

lint: ## checkpatch, shellcheck, ruff, mypy, W=1, sparse and layering; F='FILE...' for some files
	$(Q)tools/need-packages $(BUILD_PACKAGES) mypy python3-zmq perl shellcheck sparse xz-utils \
		zstd libelf1 python3-numpy
	$(Q)$(MAKE) $(PARALLEL) --keep-going --output-sync=target lint-files

ifeq ($(MAKECMDGOALS),lint-files)
LINTED := $(or $(F),$(wildcard $(shell git ls-files --cached --others --exclude-standard)))
LINTED_SCRIPTS := $(shell awk 'FILENAME ~ /\.sh$$/ || /^#!.*[\/ ](ba)?sh/ { print FILENAME } \
			       { nextfile }' $(LINTED))
LINTED_PYTHON := $(shell awk 'FILENAME ~ /\.py$$/ || /^#!.*python/ { print FILENAME } \
			      { nextfile }' $(sort $(LINTED)))

lint-files: $(if $(filter kmod/%.c kmod/%.h uapi/%,$(LINTED)),$(LINT_KERNELS:%=lint-module-%))
lint-files: $(patsubst %,$(B)/lint/%.checkpatch,$(filter %.c %.h,$(LINTED)))
lint-files: $(patsubst %,$(B)/lint/%.shellcheck,$(LINTED_SCRIPTS))
lint-files: $(if $(filter kmod/% lib/%,$(LINTED)),lint-includes)
lint-files: $(if $(LINTED_PYTHON),lint-ruff lint-mypy)
	@echo 'Lint is clean.'
endif

# If it finds a git folder, checkpatch leaves a cache file in ours.
$(B)/lint/%.checkpatch: % .checkpatch.conf tools/lint/build.mk | $(LINUX_TOOLS)
	$(Q)GIT_DIR=none $(B)/linux/checkpatch.pl --terse --no-summary \
		$(if $(filter kmod/% uapi/% selftests/vm/%,$<),,$(KERNEL_ONLY:%=--ignore %)) --file $<
	@mkdir -p $(@D) && touch $@

$(B)/lint/%.shellcheck: % .shellcheckrc
	$(Q)shellcheck --format=gcc $<
	@mkdir -p $(@D) && touch $@

lint-includes: FORCE
	$(Q)tools/lint/includes

lint-ruff: FORCE
	$(Q)ruff=$$(tools/lint/get-ruff) && "$$ruff" check --quiet --isolated --no-cache \
		--line-length 100 --target-version py311 --select B,E,F,I,UP,W $(LINTED_PYTHON)

lint-mypy: FORCE
	$(Q)mypy --no-error-summary --cache-dir $(B)/lint/mypy --scripts-are-modules \
		--check-untyped-defs $(LINTED_PYTHON)

# Kbuild checks only what it recompiles, so objects that drew a warning must not survive.
lint-module-%: FORCE
	$(call announce,SPARSE,'kmod for Linux $*')
	$(Q)selftests/vm/get-kernel $* >/dev/null && mkdir -p $(B)/lint
	+$(Q){ $(call guest_kbuild,$*,$(B)/lint/$*) -s C=1; } >$(B)/lint/$*.log 2>&1 && \
		! grep -qiE 'warning|error' $(B)/lint/$*.log || \
		{ cat $(B)/lint/$*.log; rm -rf $(B)/lint/$*; false; }
