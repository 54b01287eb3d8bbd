/* SPDX-License-Identifier: MIT */
/*
 * A peer written on librdmacm from Documentation/wire.md alone. It shares no header with the
 * module, so the tests that use it also test that page. Every call checks its own result.
 */
#ifndef WIRE_PEER_H
#define WIRE_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "noise.h"

enum {
	PEER_BUFFERS = 8,
	PEER_BUFFER_SIZE = 512,
	PEER_RECORD_MAX = 65536,
	SEALED_MAX = 32768,
	MAX_CREDITS = 64,
	ACCEPT_LEN = 24,
	REFUSAL_HEAD = 20,
	MAX_GRANTS = 6,
	SLICE_MAX = 1 << 20,
};

/* Numbers are little-endian, as the guests are. */
struct offer {
	char magic[4];
	uint8_t version;
	uint8_t type;
	uint8_t credits;
	uint8_t token_len;
	uint32_t features;
	uint32_t buffer_size;
	uint64_t handle;
	char token[32];
};

struct refusal {
	char magic[4];
	uint8_t version;
	uint8_t data_len;
	uint16_t cause;
	uint32_t retry_ms;
	uint32_t code;
	uint8_t type;
	uint8_t reserved[3];
	char data[128];
};

enum record_type {
	HELLO = 1, DATA, CREDIT, PING, FIN, CLOSING, LAST, NOTE, SESSION, HANDSHAKE, SLICE, FETCHED,
	GRANT, WANT
};

enum feature {
	SLICES = 0x01, SESSIONS = 0x02, KEYS = 0x04, RECEIPTS = 0x08, MTU_ADVICE = 0x10,
	NOTES = 0x40, RESUMES = 0x80
};

struct slice {
	uint64_t address;
	uint32_t key;
	uint32_t len;
	uint32_t part_len;
	uint32_t offset;
};

enum note_kind { INTAKE = 1, STOPPED, GAP, UNREAD };

struct note {
	uint32_t kind;
	uint32_t reserved;
	uint64_t value;
	uint64_t detail;
};

struct session {
	uint64_t handle;
	uint8_t secret[16];
	uint64_t offset;
	uint32_t standby;
	uint32_t reserved;
};

struct record_head {
	uint8_t type;
	uint8_t acked;
	uint16_t credits;
	uint32_t buffer_size;
};

struct record {
	struct record_head head;
	char body[PEER_BUFFER_SIZE - sizeof(struct record_head)];
	size_t len;		/* of the body */
};

/* The payload of the third HANDSHAKE. */
struct proof {
	uint8_t token_len;
	uint8_t reserved[3];
	char token[32];
	char greeting[sizeof(struct session) + 255];
	size_t len;		/* of the greeting */
};

/* One SEND, as it is on the wire. */
struct packet {
	uint8_t bytes[PEER_BUFFER_SIZE];
	size_t len;
};

struct peer {
	/* The private data of the other side's connect, accept or reject. */
	union {
		struct offer offer;
		struct refusal refusal;
		char bytes[256];
	} heard;
	size_t heard_len;

	/* The queue pair. */
	struct rdma_cm_id *id;
	bool established;
	struct ibv_mr *mr;
	uint32_t invalidates;		/* a key for the next SEND to end, or 0 */
	struct {
		char in[MAX_CREDITS][PEER_BUFFER_SIZE];
		char out[PEER_RECORD_MAX];
	} buffers;

	/* The buffer size behind each credit in hand, oldest first. */
	uint32_t credit_sizes[MAX_CREDITS];
	unsigned int credits;
	unsigned int their_credits;
	unsigned int unreported;	/* buffers that were posted again */
	bool sent_fin;
	uint8_t acked;			/* what its records say */

	struct record data;		/* the DATA being read, and how far */
	size_t data_read;

	bool has_keys;
	struct noise noise;
	struct packet last;		/* the latest that came */
};

/* link.c: connections, and SENDs of any bytes. */

/* How many buffers this thread's later connections post. */
extern __thread unsigned int link_buffers;
/* How many reads they may have under way, in each direction. */
extern __thread uint8_t link_reads;

/* Returns whether the listener accepted. Either way its private data is in heard. */
bool link_dial(struct peer **peer, int port, const void *private_data, size_t len);
struct rdma_cm_id *link_listen(int port);
struct peer *link_await_request(struct rdma_cm_id *listener);
void link_accept(struct peer *peer, const void *private_data, size_t len);
/* False if the dialler has given up. */
bool link_try_accept(struct peer *peer, const void *private_data, size_t len);
void link_reject(struct peer *peer, const void *private_data, size_t len);
/* False if the connection has ended. */
bool link_send(struct peer *peer, const void *bytes, size_t len);
/* For a connection's last SEND: it does not wait out the retries if the other side has gone. */
bool link_post(struct peer *peer, const void *bytes, size_t len);
/* RDMA READ and WRITE at the start of @slice. False if the completion tells of an error. */
bool link_read(struct peer *peer, struct slice slice, void *to);
bool link_write(struct peer *peer, struct slice slice, void *from);
/* Returns a key with which the other side may read @bytes, and which it may invalidate. */
uint32_t link_expose(struct peer *peer, void *bytes, size_t len);
/* Takes one SEND and posts its buffer again. Returns its length, or -1 after @timeout ms. */
int link_receive(struct peer *peer, void *bytes, int timeout);
/* The same, but it gives LINK_ENDED once the connection has. */
enum { LINK_ENDED = -2 };
int link_try_receive(struct peer *peer, void *bytes, int timeout);
/* Ends the connection with no goodbye, in whatever state it is, and frees @peer. */
void link_close(struct peer *peer);
void link_disconnect(struct peer *peer);
void link_await_disconnect(struct peer *peer);

/* records.c: offers, credits and the part stream. It checks that the other side keeps the rules. */

struct offer offer_of(int type);
/* These stop short of HELLO. */
struct peer *peer_dial(int port, struct offer offer);
struct peer *peer_accept(struct rdma_cm_id *listener, struct offer offer);
/* Exchanges HELLOs as the dialler, and returns the other side's. */
struct record peer_greet(struct peer *peer, const char *identity);
/* Returns the answer to the dialler's first record, whatever that is. */
struct record peer_await_answer(struct peer *peer);
/* Sends that record, and does the same. */
struct record peer_open(struct peer *peer, enum record_type type, const void *body, size_t len);
/* Dials, and exchanges HELLOs with no identity. */
struct peer *peer_join(int port, int type);

/* Spends a credit, which must be in hand, and reports the buffers posted since. */
void peer_send(struct peer *peer, enum record_type type, const void *body, size_t len);
/* Does all of that but send it. */
struct packet peer_pack(struct peer *peer, enum record_type type, const void *body, size_t len);
/* Takes any one record, and answers nothing. False after @timeout ms. */
bool peer_receive(struct peer *peer, struct record *record, int timeout);
/* Handles CREDIT and PING until another record comes. */
struct record peer_next(struct peer *peer);
/* The same, and it must be of this type. */
struct record peer_expect(struct peer *peer, enum record_type type);
/* Handles CREDIT and PING until DATA may be sent. False if that takes over @timeout ms. */
bool peer_await_credits(struct peer *peer, int timeout);

void peer_write(struct peer *peer, const void *stream, size_t len);
void peer_read(struct peer *peer, void *stream, size_t len);
void peer_write_part(struct peer *peer, const void *bytes, uint32_t len, bool more);
/* The next part must be exactly this. */
void peer_expect_part(struct peer *peer, const void *bytes, uint32_t len, bool more);

/* slices.c: both roles, for a peer that has offered the feature. */

/* For FETCHED, GRANT and WANT. */
void peer_send_count(struct peer *peer, enum record_type type, uint32_t count);
uint32_t peer_expect_count(struct peer *peer, enum record_type type);
/* Passes over the header of a part, and answers a request with one grant. */
struct slice peer_await_slice(struct peer *peer);
/* Reads it, and answers with a FETCHED that invalidates its key and brings one grant. */
void peer_fetch(struct peer *peer, struct slice slice, void *to);
struct slice peer_expose(struct peer *peer, void *part, uint32_t part_len, uint32_t offset,
			 uint32_t len);
/* After a part's @header, unless that is 0. The other side may refuse it, and hang up. */
void peer_send_slice(struct peer *peer, uint32_t header, struct slice slice);

/* keys.c: the handshake. Once it is done, the calls above seal and open every record. */

/* These two add the feature to @offer, and stop short of the first message. */
struct peer *peer_dial_keys(int port, struct offer offer, const struct noise_pair *own,
			    const uint8_t *listener_key);
struct peer *peer_accept_keys(struct rdma_cm_id *listener, struct offer offer,
			      const struct noise_pair *own);
struct proof proof_of(const char *token, const void *greeting, size_t len);
/* The next message. Only the third has a @proof. */
struct packet peer_pack_handshake(struct peer *peer, const struct proof *proof);
void peer_send_handshake(struct peer *peer, const struct proof *proof);
/* The next record but for PING must be the next message. Returns its payload. */
struct proof peer_expect_handshake(struct peer *peer);
/* The first two messages, in either role. */
void peer_exchange(struct peer *peer);
/* The dialler's whole handshake. Returns the sealed answer, whatever that is. */
struct record peer_prove(struct peer *peer, struct proof proof);
/* The listener's, short of its HELLO. */
struct proof peer_take_proof(struct peer *peer);
/* The other side must disconnect, and send nothing but unsealed PINGs before that. */
void peer_expect_hang_up(struct peer *peer);

#endif
