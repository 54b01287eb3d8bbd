/* SPDX-License-Identifier: MIT */
/*
 * The calls that kxs adds to a messaging API: events, admission, flushing and
 * inspection. The KXS_* socket options and the records are in kxs_types.h.
 *
 * Calls return 0, or -1 with errno set, unless noted. A timeout is in
 * milliseconds; -1 waits for ever, and running out is EAGAIN. The library fills
 * in the size and flags of each record. A call that waits is a cancellation point.
 */
#ifndef XS_KXS_CALLS_H
#define XS_KXS_CALLS_H

#include <stddef.h>
#include <stdint.h>

#include "kxs_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fails with ENOTSUP unless the module has all these KXS_FEATURE_* bits. */
int kxs_require(void *context, uint32_t features);

/*
 * The socket's own fd, for poll() or epoll; the socket keeps owning it. It is
 * level-triggered: POLLIN while a receive would not block, POLLOUT while a send
 * would not, POLLPRI while an event waits.
 */
int kxs_fd(void *socket);

/*
 * Takes the oldest event. Set KXS_EVENT_QUEUE before binding or connecting:
 * until then no events are kept, and this call is EINVAL.
 */
int kxs_next_event(void *socket, struct kxs_event *event, int timeout);

/* Answer a KXS_EVENT_REQUEST. ENOENT: it has timed out, or the dialler gave up. */
int kxs_accept(void *socket, uint32_t peer);
int kxs_refuse(void *socket, uint32_t peer, const struct kxs_refusal *refusal);

/*
 * Ends one peer's connection, and tells it @why, which may be NULL. What is queued
 * for it lingers first, for 5 s at most. ENOENT: no such peer.
 */
int kxs_drop_peer(void *socket, uint32_t peer, const struct kxs_refusal *why);

/* Adds "ADDRESS" or "ADDRESS/BITS" to the ranges of KXS_ALLOW. */
int kxs_allow(void *socket, const char *range);

/*
 * As xs_msg_init_size() for an xs_msg_t, or in the drop-in zmq_msg_init_size() for a
 * zmq_msg_t. With KXS_ZERO_COPY and at least KXS_ZERO_COPY_MIN bytes, the memory is
 * the module's while its allowance lasts, and is sent with no copy and no memlock.
 */
int kxs_msg_alloc(void *socket, void *msg, size_t size);

/* The peer that sent the part received last; 0 if there is none. */
uint32_t kxs_last_peer(void *socket);

/* Adds a public key, in Z85, to KXS_ALLOW_KEYS. */
int kxs_allow_key(void *socket, const char *key);

/*
 * The KXS_KEY_BYTES of the key that the sender of the part received last has proved.
 * ENOKEY: it has proved none. ENOENT: there is no such sender, or it is not known any more.
 */
int kxs_last_key(void *socket, uint8_t *key);

/*
 * Both turn Z85 into KXS_KEY_BYTES, and need no module. Blanks and line ends around the key are
 * ignored, as is a byte order mark. The second reads to the end of the file. Errors name
 * what is wrong, and never quote the key.
 */
int kxs_key_parse(const char *text, size_t len, uint8_t *key);
int kxs_key_read(int fd, uint8_t *key);

/*
 * Both fail with ECONNREFUSED once every endpoint has been refused for good. A flush
 * fails with ECONNRESET, once, after a connection's end has lost messages, or may have.
 */
int kxs_wait_peer(void *socket, int timeout);
int kxs_flush(void *socket, int timeout);

/*
 * Waits as poll() on xs_fd() would for POLLIN or POLLPRI, and returns those that
 * hold. It costs less, and it honours KXS_BUSY_POLL_US.
 */
int kxs_wait_input(void *socket, int timeout);

int kxs_get_socket(void *socket, struct kxs_socket_info *info);

/*
 * The state and last failure of the endpoint that xs_bind() or xs_connect()
 * gave @id for. They give 0 for inproc://, which here means the socket's latest
 * endpoint of that kind. ENOENT: no such endpoint.
 */
int kxs_get_endpoint(void *socket, int id, struct kxs_endpoint_info *info);

/* Listings: pass 0, then each result's id, until ENOENT. */
int kxs_next_endpoint(void *socket, uint32_t after, struct kxs_endpoint_info *info);
int kxs_next_peer(void *socket, uint32_t after, struct kxs_peer_info *info);

/*
 * Records grow at their end. These write exactly @size bytes, with zeros for what the
 * module does not know. The plain names, if reached as functions, fill in only the
 * fields of the first release.
 */
int kxs_next_event_sized(void *socket, struct kxs_event *event, size_t size, int timeout);
int kxs_get_socket_sized(void *socket, struct kxs_socket_info *info, size_t size);
int kxs_get_endpoint_sized(void *socket, int id, struct kxs_endpoint_info *info, size_t size);
int kxs_next_endpoint_sized(void *socket, uint32_t after, struct kxs_endpoint_info *info,
			    size_t size);
int kxs_next_peer_sized(void *socket, uint32_t after, struct kxs_peer_info *info, size_t size);

#define kxs_next_event(socket, event, timeout) \
	kxs_next_event_sized(socket, event, sizeof(struct kxs_event), timeout)
#define kxs_get_socket(socket, info) \
	kxs_get_socket_sized(socket, info, sizeof(struct kxs_socket_info))
#define kxs_get_endpoint(socket, id, info) \
	kxs_get_endpoint_sized(socket, id, info, sizeof(struct kxs_endpoint_info))
#define kxs_next_endpoint(socket, after, info) \
	kxs_next_endpoint_sized(socket, after, info, sizeof(struct kxs_endpoint_info))
#define kxs_next_peer(socket, after, info) \
	kxs_next_peer_sized(socket, after, info, sizeof(struct kxs_peer_info))

/*
 * Words. Like snprintf(), each writes at most @size bytes, ends them with a NUL
 * and returns the length of the whole text. The text is one line of printable
 * ASCII, whatever a peer sent; KXS_TEXT_MAX bytes always hold an event's.
 */
#define KXS_TEXT_MAX 4096
#define KXS_KEY_TEXT_SIZE 41

int kxs_event_text(const struct kxs_event *event, char *text, size_t size);
int kxs_reason_text(const struct kxs_reason *reason, char *text, size_t size);
int kxs_addr_text(const struct kxs_addr *addr, char *text, size_t size);
int kxs_escape(const void *data, size_t len, char *text, size_t size);
/* Z85, which KXS_KEY_TEXT_SIZE bytes hold; or no text for zeros, which stand for no key. */
int kxs_key_text(const uint8_t *key, char *text, size_t size);

/* Short names that never change, such as "push" and "no-listener"; else "unknown". */
const char *kxs_type_name(int type);
const char *kxs_cause_name(int cause);

#ifdef __cplusplus
}
#endif

#endif
