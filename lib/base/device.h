/* SPDX-License-Identifier: MIT */
/* Opening and calling /dev/kxs. A failure is -1, with errno and its words set. */
#ifndef KXS_DEVICE_H
#define KXS_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <xs/kxs_uapi.h>

#include "error.h"

/* A fresh fd of the device, if it speaks our ABI; or -1. */
int kxs_device_open(void);

/* ioctl(), with the module's errnos turned into a program's. */
int kxs_ioctl(int fd, unsigned long request, void *args);

/* The same as a cancellation point, for a call that may sleep. It may act after the call too. */
int kxs_ioctl_blocking(int fd, unsigned long request, void *args);

/* KXS_FEATURE_* of the module behind @fd. */
uint32_t kxs_device_features(int fd);

/* KXS_IOC_SETOPT and KXS_IOC_GETOPT. */
int kxs_set_option(int fd, int name, const void *value, size_t len);
int kxs_get_option(int fd, int name, void *value, size_t *len);
int kxs_get_int_option(int fd, int name, int *value);

#endif
