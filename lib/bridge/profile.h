/* SPDX-License-Identifier: MIT */
/*
 * What a front end may ask of a tcp:// or ipc:// endpoint, beyond the module's options. A profile
 * never changes once the bridge has it, and lasts as long as any connection that uses it.
 */
#ifndef KXS_BRIDGE_PROFILE_H
#define KXS_BRIDGE_PROFILE_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xs/kxs_uapi.h>

#define CURVE_KEY_SIZE		32
#define PROPERTY_ADDRESS	"Peer-Address"
#define PROPERTY_USER		"User-Id"
#define PROPERTY_KEY		"Peer-Key"	/* in Z85 */

/* The status of a failed handshake's reason. The numbers are those of ZeroMQ's monitors. */
enum zmtp_fault {
	ZMTP_UNSPECIFIED = 0x10000000,
	ZMTP_UNEXPECTED_COMMAND,
	ZMTP_INVALID_SEQUENCE,
	ZMTP_KEY_EXCHANGE,
	ZMTP_MALFORMED_COMMAND = 0x10000011,
	ZMTP_MALFORMED_MESSAGE,
	ZMTP_MALFORMED_HELLO,
	ZMTP_MALFORMED_INITIATE,
	ZMTP_MALFORMED_ERROR,
	ZMTP_MALFORMED_READY,
	ZMTP_MALFORMED_WELCOME,
	ZMTP_INVALID_METADATA,
	ZMTP_CRYPTOGRAPHIC = 0x11000001,
	ZMTP_MECHANISM_MISMATCH,
	ZAP_MALFORMED_REPLY = 0x20000001,
	ZAP_BAD_REQUEST_ID,
	ZAP_BAD_VERSION,
	ZAP_INVALID_STATUS,
	ZAP_INVALID_METADATA
};

/* The last is in zmtp/curve.c, which only a front end that links libsodium has. */
extern const struct mechanism null_mechanism, plain_mechanism, curve_mechanism;

/* Such as "DEALER"; or "". */
const char *zmtp_type_name(unsigned int type);

struct short_string {
	uint8_t len;
	uint8_t bytes[UINT8_MAX];
};

struct security {
	const struct mechanism *mechanism;
	bool as_server;
	bool needs_handler;		/* with a domain: no ZAP handler, no peers */
	struct short_string domain, user, password;
	uint8_t public_key[CURVE_KEY_SIZE], secret_key[CURVE_KEY_SIZE], server_key[CURVE_KEY_SIZE];
};

struct stream_profile {
	unsigned int references;
	void (*free)(struct stream_profile *profile);

	bool raw;			/* no ZMTP: each read is a message */
	bool notifies;			/* raw: an empty message tells of its start and its end */
	struct security security;
	int ping_ivl, ping_timeout, ping_ttl;	/* in ms; 0: none */

	/* TCP's own. 0 leaves each as it is. */
	int keepalive_idle, keepalive_interval, keepalive_probes, user_timeout;
	uint16_t source_port;
	char device[IF_NAMESIZE];
	bool adopts;			/* a bind takes this socket, which listens already */
	int listening_fd;
	bool replaces_path;		/* an ipc:// bind also takes a path that is in use */

	/* A tcp:// connect into these tries RDMA first. */
	const struct kxs_range *rdma_ranges;
	unsigned int rdma_range_count;
	bool authorizes_keys;		/* an rdma:// bind asks the ZAP handler about each key */

	/* All three are optional, and run on the bridge's thread. */
	bool (*allows)(const struct stream_profile *profile, int accepted_fd);
	/*
	 * @properties holds a name and a value in turn, each with its NUL. False: no memory.
	 * For an rdma:// peer @fd is -1, and parted() says only that its admission is over.
	 */
	bool (*met)(const struct stream_profile *profile, uint32_t peer, int fd,
		    const char *properties, size_t len);
	void (*parted)(const struct stream_profile *profile, uint32_t peer);
};

/* Both take NULL. */
static inline struct stream_profile *profile_get(struct stream_profile *profile)
{
	if (profile)
		__atomic_add_fetch(&profile->references, 1, __ATOMIC_RELAXED);
	return profile;
}

static inline void profile_put(struct stream_profile *profile)
{
	if (profile && !__atomic_sub_fetch(&profile->references, 1, __ATOMIC_ACQ_REL))
		profile->free(profile);
}

#endif
