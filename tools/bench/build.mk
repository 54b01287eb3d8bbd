# SPDX-License-Identifier: MIT

BENCH_PACKAGES := python3 perftest ibverbs-utils rdmacm-utils libzmq3-dev python3-zmq python3-numpy \
		  linux-perf
BENCH_BIN := $(B)/libexec/bench
WORKLOAD := $(addprefix tools/bench/workload/,main.c socket.c work.c large.c growth.c meter.c)

$(B)/bin/kxsbench: $(call objects,$(wildcard tools/bench/kxsbench/*.c tools/common/*.c)) $(LIBKXS)
	$(LINK_PROGRAM)

userspace: $(B)/bin/kxsbench

INSTALL += $(call into,$(BINDIR),$(B)/bin/kxsbench)

$(B)/obj/libzmq/%.o: FLAGS += -DWITH_LIBZMQ
$(B)/obj/libzmq/%.o: %.c Makefile
	$(COMPILE)

$(BENCH_BIN)/workload-kxs: $(call objects,$(WORKLOAD)) $(LIBKXS)
$(BENCH_BIN)/workload-libzmq: $(call objects,$(addprefix libzmq/,$(WORKLOAD)))
$(BENCH_BIN)/workload-libzmq: private LIBS += -lzmq

$(B)/obj/tools/bench/workload/tpcall.o: FLAGS += $(ATMI_FLAGS)
$(BENCH_BIN)/tpcall: $(call objects,$(addprefix tools/bench/workload/,tpcall.c meter.c)) $(LIBATMI)

$(BENCH_BIN)/stress: $(call objects,$(wildcard tools/bench/stress/*.c) tools/bench/workload/meter.c) \
		     $(LIBKXS)

BENCH_PROGRAMS := $(addprefix $(BENCH_BIN)/,workload-kxs workload-libzmq tpcall stress)

$(BENCH_PROGRAMS): private TO_LIBDIR := /../../lib
$(BENCH_PROGRAMS):
	$(LINK_PROGRAM)

.PHONY: bench bench-zero-copy bench-growth bench-polling bench-profile bench-docs bench-programs

bench-programs: guest
	$(Q)tools/need-packages $(BENCH_PACKAGES)
	$(Q)$(MAKE) $(PARALLEL) --silent $(BENCH_PROGRAMS)

bench: bench-programs ## measure kxs beside its peers; ROWS='NAME...' PEERS=none for a quick look
	$(Q)tools/bench/bench speed --rows='$(ROWS)' --peers='$(PEERS)' --repeat='$(REPEAT)'

bench-zero-copy: bench-programs ## measure only the part of `make bench` that is about zero copy
	$(Q)tools/bench/bench zero-copy --peers='$(PEERS)' --repeat='$(REPEAT)'

bench-growth: bench-programs ## measure many peers, many subscriptions, large messages and holds
	$(Q)tools/bench/bench growth --repeat='$(REPEAT)'

bench-polling: bench-programs ## time busy polling beside blocking, on two CPUs
	$(Q)tools/bench/bench polling --repeat='$(REPEAT)'

bench-profile: bench-programs ## show where the instructions of ROW=NAME go
	$(Q)tools/bench/bench profile --rows='$(ROW)' --peer='$(PEER)' --perf='$(PERF)' \
		$(if $(CONNECT),--connect)

bench-docs: ## copy the last results into Documentation/performance.md
	$(Q)tools/bench/bench docs
