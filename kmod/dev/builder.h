/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a message in from the program. No call here is made with the socket's lock. */
#ifndef KXS_BUILDER_H
#define KXS_BUILDER_H

#include "dev/dev.h"

struct kxs_builder {
	struct kxs_queue queue;
	struct kxs_pool *pool;
	size_t total;			/* what this call adds */
	struct kxs_cursor cursor;
	struct kxs_stream_limits limits;
	size_t kept_len;		/* what earlier calls brought */
	struct kxs_cursor kept_cursor;
	struct kxs_arena *arena;	/* if the last part may go in a region */
	struct kxs_region *region;	/* that it is in */
	bool fans_out;
};

/* With KXS_SEND_CONTINUES it takes the socket's kept parts, and fails if there are none. */
int kxs_builder_start(struct kxs_builder *builder, struct kxs_sfile *sfile,
		      const struct kxs_send_args *args);
bool kxs_builder_fits(const struct kxs_builder *builder);
int kxs_build(struct kxs_builder *builder, const struct kxs_send_args *args);
/* Undoes kxs_build(). */
void kxs_builder_rewind(struct kxs_builder *builder);
/* Makes what it holds the socket's kept parts. */
void kxs_builder_keep(struct kxs_builder *builder, struct kxs_sfile *sfile);

/* Frees what is left. If the call has @succeeded and keeps lent pages, clears the cookie. */
void kxs_builder_finish(struct kxs_builder *builder, struct kxs_socket *sock,
			struct kxs_send_args *args, bool succeeded);

/* KXS_SEND_MORE */
int kxs_keep_parts(struct kxs_sfile *sfile, struct kxs_send_args *args);
void kxs_forget_parts(struct kxs_sfile *sfile);

#endif
