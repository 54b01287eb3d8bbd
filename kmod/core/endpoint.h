/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An endpoint: one bind or connect. It is freed by its own work, once it has been stopped and
 * has no pipes or links. It may linger long after the socket's file has gone.
 */
#ifndef KXS_ENDPOINT_H
#define KXS_ENDPOINT_H

#include "core/note.h"
#include "core/socket.h"

struct kxs_bridge_request;
struct kxs_link;
struct kxs_rails;
struct kxs_transport;

struct kxs_endpoint {
	struct kxs_socket *sock;
	const struct kxs_transport *transport;
	/* A round of tries starts on the first path, and ends on the endpoint's own transport. */
	const struct kxs_transport *first_path, *path;
	struct list_head node;
	struct rb_node id_node;
	u32 id;
	u32 leader;
	u32 flags;
	u32 peers;
	u32 joined;			/* connections that have come up, ever */
	u32 link_bytes;			/* what each of its connections is counted as */
	enum kxs_endpoint_state state;
	enum kxs_cause lost;		/* why the listener last failed */
	bool bound;
	bool sealed;			/* its links on the first path use its keys */
	bool listening;			/* under socket->setup */
	bool retired;			/* has given up its address, and ends with its last peer */
	bool duplicate;			/* its identity was in use at the last try */
	bool holds_path;		/* the first path's, under a lock of its own */
	bool stopped;
	bool lingered;			/* its time for that is up */
	bool finished;			/* stopped, and no output is left */
	struct list_head pipes;
	struct list_head links;
	struct kxs_link *dial;		/* the present try, or its connection */
	struct kxs_rails *rails;	/* or NULL, with one path */
	struct kxs_session_key next_key;	/* a connect's, for its next session */
	void *priv;			/* the transport's */
	struct kxs_bridge_request *bridge_request;
	struct delayed_work work;
	struct timer_list linger_timer;
	u32 backoff_ms;
	u8 busy_doublings;		/* of the advice in the next BUSY */
	u32 failures;
	struct kxs_reason last_failure;
	u64 failed_ns;
	struct kxs_addr failed_peer;
	struct kxs_addr addr;
	struct kxs_addr source;
	struct kxs_endpoint_options options;
	struct kxs_ranges allowed;
	char text[KXS_ENDPOINT_MAX];
};

/* These may sleep. The last holds socket->setup. */
int kxs_endpoint_add(struct kxs_socket *sock, struct kxs_endpoint_args *args, bool bind);
int kxs_endpoint_shutdown(struct kxs_socket *sock, u32 id, u32 flags);
void kxs_endpoint_unlisten(struct kxs_endpoint *ep);

/* The rest need the socket's lock. The first may yield it. */
void kxs_endpoint_stop(struct kxs_endpoint *ep, int linger);
struct kxs_endpoint *kxs_endpoint_from(struct kxs_socket *sock, u32 id, bool lingering);
void kxs_endpoint_check(struct kxs_endpoint *ep);
void kxs_endpoint_try_next(struct kxs_endpoint *ep);
void kxs_endpoint_retry_now(struct kxs_endpoint *ep);
void kxs_endpoint_stop_waiting(struct kxs_endpoint *ep);
void kxs_endpoint_note_failure(struct kxs_endpoint *ep, const struct kxs_peer *peer,
			       const struct kxs_reason *reason);
void kxs_endpoint_retry(struct kxs_endpoint *ep, const struct kxs_reason *reason);

void kxs_endpoint_fall_back(struct kxs_endpoint *ep, const struct kxs_link *failed);
/* The listener can serve no more: it is unlistened, and tried again. */
void kxs_endpoint_lost(struct kxs_endpoint *ep, enum kxs_cause cause);

#endif
