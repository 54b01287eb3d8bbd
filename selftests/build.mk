# SPDX-License-Identifier: MIT
#
# Each selftests/TOPIC/NAME.c and each executable NAME.sh is a test. A TOPIC/build.mk may add:
#
#   $(B)/selftests/TOPIC/NAME: $(call objects,SOURCES)     more sources for one program
#   $(B)/selftests/TOPIC/NAME: private LIBS += -lNAME      a system library
#   $(B)/selftests/TOPIC/NAME: | $(B)/bin/kxscat           something that it runs
#   $(B)/selftests/unit/NAME: $(call sanitized,SOURCES)    sources under ASan and UBSan...
#   $(B)/obj/sanitized/%.o: FLAGS += -I...                 ...and their flags
#   TEST_HELPERS += TOPIC/NAME    NAME.c is built like a test, for its topic, but not run as one
#   test-needs-TOPIC: FILE        anything else to build before the topic runs
#   KERNELS_FOR_TOPIC := KERNEL...    the topic is part of `make test` only on these

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitized = $(patsubst %.c,$(B)/obj/sanitized/%.o,$(1))

OLDEST_KERNEL := 6.1
NEWEST_KERNEL := 7.3
export NEWEST_KERNEL

TEST_HELPERS :=
include $(wildcard selftests/*/build.mk)

in_topics = $(filter-out lib/% vm/%,$(patsubst selftests/%,%,$(basename $(1))))
TEST_PROGRAMS := $(call in_topics,$(wildcard selftests/*/*.c))
TEST_SCRIPTS := $(call in_topics,$(shell find selftests/*/ -maxdepth 1 -name '*.sh' -executable))
TESTS := $(sort $(filter-out $(TEST_HELPERS),$(TEST_PROGRAMS)) $(TEST_SCRIPTS))

$(B)/obj/selftests/%.o $(B)/obj/sanitized/%.o: FLAGS += -Iselftests/lib -isystem $(B)/linux
$(B)/obj/sanitized/%.o: FLAGS += $(SANITIZE)
$(B)/selftests/%: private TO_LIBDIR := /../../lib

$(B)/obj/selftests/%.o: selftests/%.c Makefile | $(LINUX_TOOLS)
	$(COMPILE)

$(B)/obj/sanitized/%.o: %.c Makefile | $(LINUX_TOOLS)
	$(COMPILE)

$(addprefix $(B)/selftests/,$(filter-out unit/%,$(TEST_PROGRAMS))): $(B)/selftests/%: \
		$(B)/obj/selftests/%.o $(call objects,$(wildcard selftests/lib/*.c)) $(LIBKXS)
	$(LINK_PROGRAM)

$(addprefix $(B)/selftests/,$(filter unit/%,$(TEST_PROGRAMS))): $(B)/selftests/%: \
		$(B)/obj/sanitized/selftests/%.o
	$(LINK_PROGRAM) $(SANITIZE)

# T holds words of the forms TOPIC, TOPIC/NAME and TOPIC/NAME:CASE.
without_case = $(firstword $(subst :, ,$(1)))
tests_named = $(or $(filter $(1)/%,$(TESTS)),$(if $(filter $(call without_case,$(1)),$(TESTS)),$(1)),\
		   $(error There is no test or topic "$(1)"; `make list-tests` shows them))
kernels_for = $(or $(KERNELS_FOR_$(firstword $(subst /, ,$(1)))),$(KERNEL))
suited = $(if $(filter $(KERNEL),$(call kernels_for,$(1))),$(1))
# Only `make test-all` runs these unasked. The two topics take minutes, and the test holds a
# failover to a second of wall clock, which needs a host with nothing else to do.
LEFT_FOR_TEST_ALL := heavy/% suites/% twohosts/rails
CHOSEN := $(if $(T),$(foreach word,$(T),$(call tests_named,$(word:/=))),\
	    $(filter-out $(LEFT_FOR_TEST_ALL),$(TESTS)))
CHOSEN := $(foreach test,$(CHOSEN),$(or $(call suited,$(test)),\
	    $(if $(T),$(error $(test) needs KERNEL=$(call kernels_for,$(test))))))
CHOSEN_FILES := $(foreach test,$(CHOSEN),$(call without_case,$(test)))
CHOSEN_TOPICS := $(sort $(patsubst %/,%,$(dir $(CHOSEN_FILES))))

.PHONY: test test-all test-debug test-build list-tests $(addprefix test-needs-,$(CHOSEN_TOPICS))

test-build: $(addprefix $(B)/selftests/,$(filter $(TEST_PROGRAMS),$(CHOSEN_FILES)) \
					$(filter $(addsuffix /%,$(CHOSEN_TOPICS)),$(TEST_HELPERS)))
test-build: $(addprefix test-needs-,$(CHOSEN_TOPICS))
test-build: $(if $(filter $(TEST_SCRIPTS),$(CHOSEN_FILES)),userspace)
test-build: $(if $(filter-out unit fuzz,$(CHOSEN_TOPICS)),guest-module)
	@:

test: test-packages ## run the tests in a guest: all, or T='TOPIC TOPIC/NAME TOPIC/NAME:CASE'
	$(Q)$(MAKE) $(PARALLEL) test-build
	$(Q)selftests/run $(CHOSEN)

test-debug: ## the same on a kernel with KASAN, lockdep and kmemleak, which is built once
	$(Q)$(MAKE) test KERNEL=debug

# What does not depend on the provider or the kernel runs only once.
IN_A_GUEST = $(filter-out unit fuzz iwarp namespaces,$(CHOSEN_TOPICS))

test-all: ## `make test`; heavy loads; test-zeromq; siw; the oldest and newest kernels; test-release
	$(Q)$(MAKE) test
	$(Q)$(MAKE) test T=heavy
	$(Q)$(MAKE) test T=twohosts/rails
	$(Q)$(MAKE) test-zeromq
	$(Q)$(MAKE) test PROVIDER=siw T='$(IN_A_GUEST)'
	$(Q)$(MAKE) test KERNEL=$(OLDEST_KERNEL) T='$(IN_A_GUEST)'
	$(Q)$(MAKE) test KERNEL=$(NEWEST_KERNEL) T='$(IN_A_GUEST)'
	$(Q)$(MAKE) test-release

list-tests: ## name the tests
	@printf '%s\n' $(CHOSEN)
