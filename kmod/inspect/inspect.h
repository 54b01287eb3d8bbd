/* SPDX-License-Identifier: GPL-2.0 */
/* The view from outside. Nothing here ever shows a token. */
#ifndef KXS_INSPECT_H
#define KXS_INSPECT_H

#include <linux/seq_file.h>

#include "core/endpoint.h"
#include "uapi/kxs_names.h"

#define KXS_FEATURES	(KXS_FEATURE_IN_DOUBT | KXS_FEATURE_DEADLINE | KXS_FEATURE_PIPE_REPORT | \
			 KXS_FEATURE_BUFFERS | KXS_FEATURE_ZEROMQ | KXS_FEATURE_KEPT_PARTS | \
			 KXS_FEATURE_PIPE_JOIN | KXS_FEATURE_SESSIONS | KXS_FEATURE_KEYS | \
			 KXS_FEATURE_ZERO_COPY)

/* sysfs.c */
extern const struct attribute_group *kxs_sysfs_groups[];

/* debugfs.c; noting a refusal takes it from the endpoint, under the socket's lock. */
void kxs_debugfs_init(void);
void kxs_debugfs_exit(void);
void kxs_debugfs_note_refusal(const struct kxs_endpoint *ep);
void kxs_show_fdinfo(struct seq_file *out, struct kxs_socket *sock);

/* info.c: the listings of uapi/kxs.h. With no @self, they check what the caller may see. */
int kxs_list_socket(struct kxs_socket *self, struct kxs_socket_info *info);
int kxs_list_endpoint(struct kxs_socket *self, struct kxs_endpoint_info *info);
int kxs_list_peer(struct kxs_socket *self, struct kxs_peer_info *info);

#endif
