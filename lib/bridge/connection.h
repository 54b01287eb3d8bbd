/* SPDX-License-Identifier: MIT */
/* A stream socket joined to a user pipe, and the protocols that can run on one. */
#ifndef KXS_BRIDGE_CONNECTION_H
#define KXS_BRIDGE_CONNECTION_H

#include "backlog.h"
#include "pipe.h"
#include "settings.h"

enum output_state {
	OUTPUT_OPEN,
	OUTPUT_FINISHED,	/* all is sent, and awaits TCP's acknowledgment */
	OUTPUT_OVER		/* what the peer sent before is still read */
};

/* Libraries of different releases compare these. */
enum wire_protocol {
	WIRE_CROSSROADS = 1,
	WIRE_ZMTP
};

/* The start of a protocol's own struct. */
struct connection {
	struct kxs_bridge *bridge;
	const struct protocol *protocol;
	struct stream_profile *profile;	/* or NULL */
	struct task task;
	struct watch socket, pipe;
	struct backlog to_socket, to_pipe;
	struct buffers buffers;
	int64_t grow_at;
	struct timer ack_timer;
	int ack_poll_ms;
	struct kxs_addr addr;	/* the peer's */
	uint32_t met_as;	/* the peer's number, once the profile has been told of it */
	bool dialled;
	bool tcp;
	bool started;
	bool paused;		/* by the protocol: nothing is read from the socket */
	bool awaits_admission;	/* the protocol wants admitted() to be called */
	bool sent_fin;
	bool reset;		/* the peer has discarded output, or may have */
	bool discarded;		/* we have discarded input */
	enum output_state output;
	int output_error;
	struct ending ending;	/* with a cause: end once to_pipe is delivered */
};

/* None may settle the connection. All but the first four ops are optional. */
struct protocol {
	size_t size;		/* of its struct, which starts as zeros */
	bool greets;		/* the peer is judged after a handshake */

	void (*open)(struct connection *conn, const struct stream_settings *settings);
	void (*input)(struct connection *conn, const uint8_t *wire, size_t len);
	/* @len is a multiple of four. */
	void (*output)(struct connection *conn, const uint8_t *parts, size_t len);
	/* The socket has no more input, for whatever reason. Was that between two messages? */
	bool (*input_ends)(struct connection *conn);
	void (*admitted)(struct connection *conn);
	/* The socket has taken all that waited. */
	void (*drained)(struct connection *conn);
	/* The last chance to send, with no backlog. What the socket does not take is lost. */
	void (*farewell)(struct connection *conn);
	/* Frees what it holds, and may add to @reason. */
	void (*close)(struct connection *conn, struct kxs_reason *reason);
};

extern const struct protocol crossroads_protocol, raw_protocol, zmtp_protocol;

/*
 * Makes the connected socket @fd a peer of @endpoint's socket. From then on the connection owns
 * @fd and needs nothing of the endpoint. Returns 0, or an errno and leaves @fd alone.
 */
int connection_open(struct endpoint *endpoint, const struct stream_settings *settings, int fd,
		    uint32_t serial, const struct kxs_addr *peer);

/* For protocols. A failure of any of these ends the connection. */
void connection_send(struct connection *conn, const uint8_t *wire, size_t len);
void connection_deliver(struct connection *conn, const uint8_t *parts, size_t len);
/* Asks the module to take the peer. @args needs only what a handshake has told. */
void connection_start(struct connection *conn, const struct identity *peer,
		      struct kxs_pipe_start_args *args);
/*
 * After that, lets the module move the messages if the peer is a kxs socket on this host. Each must
 * reach such a peer's socket as one, and as it is; or else @flags has KXS_JOIN_INPUT_ONLY.
 */
void connection_join(struct connection *conn, enum wire_protocol protocol, uint32_t flags);
/* As connection_start(), for what the profile is told. It puts the peer's address in front. */
void connection_introduce(struct connection *conn, const struct buffer *properties);
/* Ends it once the input so far is delivered. The rest counts as discarded. */
void connection_fail(struct connection *conn, struct ending why);
/* Sends nothing more, and ends it once the peer has all that was sent. */
void connection_finish(struct connection *conn);
/* The last step of every callback: waits for what is needed next, or frees @conn. */
void connection_settle(struct connection *conn);

/*
 * For a farewell between frames, on a wire that cannot say that input was discarded. The stream
 * then ends inside a frame, as after a crash, and the peer does not take its messages for
 * delivered.
 */
void connection_mark_discards(struct connection *conn);

#endif
