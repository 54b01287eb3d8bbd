/* SPDX-License-Identifier: GPL-2.0 */
/* The rdma:// wire format of Documentation/wire.md. Input may lie at any alignment. */
#ifndef KXS_WIRE_H
#define KXS_WIRE_H

#include "core/note.h"
#include "pure.h"
#include "transport/rdma/noise.h"
#include "uapi/kxs.h"

#define KXS_WIRE_VERSION	1
#define KXS_WIRE_RESERVE	3	/* credits that DATA may not use */
#define KXS_WIRE_CREDITS_MAX	64
#define KXS_WIRE_BUFFER_MIN	512

#define KXS_WIRE_SLICES		0x01	/* SLICE, FETCHED, GRANT and WANT */
#define KXS_WIRE_SESSIONS	0x02	/* SESSION in place of HELLO, and acknowledgments */
#define KXS_WIRE_KEYS		0x04	/* HANDSHAKE, and then sealed records */
#define KXS_WIRE_RECEIPTS	0x08	/* CLOSING, LAST and the cause "exited" */
#define KXS_WIRE_MTU_ADVICE	0x10	/* the cause "mtu" */
#define KXS_WIRE_ANY_IDENTITY	0x20	/* an identity may start with a zero byte */
#define KXS_WIRE_NOTES		0x40	/* NOTE */
#define KXS_WIRE_FEATURES	(KXS_WIRE_SESSIONS | KXS_WIRE_RECEIPTS | KXS_WIRE_MTU_ADVICE | \
				 KXS_WIRE_ANY_IDENTITY | KXS_WIRE_NOTES | KXS_WIRE_KEYS | \
				 KXS_WIRE_SLICES)
#define KXS_WIRE_RESUMES	0x80	/* no feature: the dialler's session has begun */

#define KXS_WIRE_UNACKED_MAX	64	/* DATA records of a session */
#define KXS_WIRE_SLICES_MAX	6	/* granted, or not fetched yet */
#define KXS_WIRE_SLICE_BYTES	1048576U

struct kxs_wire_offer {
	u8 magic[4];
	u8 version;
	u8 type;
	u8 credits;
	u8 token_len;
	__le32 features;
	__le32 buffer_size;
	__le64 handle;			/* of the dialler's session */
	u8 token[KXS_TOKEN_MAX];	/* not in an accept */
};

#define KXS_WIRE_ACCEPT_LEN	offsetof(struct kxs_wire_offer, token)

struct kxs_wire_refusal {
	u8 magic[4];
	u8 version;
	u8 data_len;
	__le16 cause;
	__le32 retry_ms;
	__le32 code;
	u8 type;
	u8 reserved[3];
	u8 data[KXS_REFUSAL_MAX];
};

enum kxs_record_type {
	KXS_RECORD_HELLO = 1,
	KXS_RECORD_DATA,
	KXS_RECORD_CREDIT,
	KXS_RECORD_PING,
	KXS_RECORD_FIN,
	KXS_RECORD_CLOSING,
	KXS_RECORD_LAST,
	KXS_RECORD_NOTE,
	KXS_RECORD_SESSION,
	KXS_RECORD_HANDSHAKE,
	KXS_RECORD_SLICE,
	KXS_RECORD_FETCHED,
	KXS_RECORD_GRANT,
	KXS_RECORD_WANT,
};

/* The end of a SLICE's body. What comes before it is part stream, as in DATA. */
struct kxs_wire_slice {
	__le64 address;
	__le32 key;
	__le32 len;
	__le32 part_len;
	__le32 offset;			/* in that part */
};

struct kxs_wire_note {
	__le32 kind;
	__le32 reserved;
	__le64 value;
	__le64 detail;
};

#define KXS_WIRE_STANDBY	0x1

/* The start of a SESSION's body. The identity follows. */
struct kxs_wire_session {
	__le64 handle;
	u8 secret[KXS_SECRET_BYTES];
	__le64 offset;
	__le32 flags;
	__le32 reserved;
};

/* The start of the payload of the third HANDSHAKE. The body of HELLO or SESSION follows. */
struct kxs_wire_proof {
	u8 token_len;
	u8 reserved[3];
	u8 token[KXS_TOKEN_MAX];
};

#define KXS_WIRE_PROOF_MAX	(sizeof(struct kxs_wire_proof) + sizeof(struct kxs_wire_session) + \
				 KXS_IDENTITY_MAX)
#define KXS_WIRE_HANDSHAKE_MAX	(KXS_NOISE_STATIC + KXS_WIRE_PROOF_MAX)
#define KXS_WIRE_SEALED_MAX	32768

/* The body of LAST. That of CLOSING is the count alone, and that of FIN the refusal alone. */
struct kxs_wire_receipt {
	__le32 messages;		/* that the sender has queued as input, modulo 2^32 */
	struct kxs_wire_refusal refusal;	/* or nothing */
};

struct kxs_wire_record {
	u8 type;
	u8 acked;		/* with a session: DATA records taken, modulo 256 */
	__le16 credits;
	__le32 buffer_size;
};

/* The same two, checked and in host order. */
struct kxs_offer {
	u8 type;
	u8 credits;
	u32 features;		/* only those that this version knows */
	u32 buffer_size;
	u64 handle;		/* 0 without sessions */
	bool resumes;
	u8 token_len;
	u8 token[KXS_TOKEN_MAX];	/* zeros past its length */
};

struct kxs_record {
	enum kxs_record_type type;
	u8 acked;
	u16 credits;
	u32 buffer_size;
};

struct kxs_slice {
	u64 address;
	u32 key, len, part_len, offset;
};

void kxs_wire_write_offer(struct kxs_wire_offer *wire, const struct kxs_offer *offer);
enum kxs_cause kxs_wire_read_offer(const void *data, size_t len, struct kxs_offer *offer);
size_t kxs_wire_write_refusal(struct kxs_wire_refusal *wire, const struct kxs_reason *reason,
			      u8 type);
bool kxs_wire_read_refusal(const void *data, size_t len, struct kxs_reason *reason);
void kxs_wire_read_foreign(const void *data, size_t len, struct kxs_reason *reason);
void kxs_wire_read_reject(const void *data, size_t len, struct kxs_reason *reason);
bool kxs_wire_read_record(const void *data, size_t len, struct kxs_record *record);
bool kxs_wire_read_proof(const void *data, size_t len, struct kxs_offer *offer);

/* The readers take the body of a record that has passed that check. */
void kxs_wire_write_note(struct kxs_wire_note *wire, const struct kxs_note *note);
void kxs_wire_read_note(const void *data, struct kxs_note *note);
void kxs_wire_write_slice(struct kxs_wire_slice *wire, const struct kxs_slice *slice);
bool kxs_wire_read_slice(const void *data, size_t len, struct kxs_slice *slice);
void kxs_wire_write_session(struct kxs_wire_session *wire, const struct kxs_hello *hello);
void kxs_wire_read_session(const void *data, struct kxs_hello *hello);

#endif
