# SPDX-License-Identifier: MIT

NOISE_SOURCES := kmod/transport/rdma/noise.c
NOISE_MODEL := $(NOISE_SOURCES) selftests/unit/noise_model/model.c
NOISE_LIBS := -lsodium -lb2
