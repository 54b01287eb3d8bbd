// SPDX-License-Identifier: MIT
/*
 * CURVE (RFC 26), on libsodium's boxes. Each side has a lasting pair of keys, and makes a
 * transient pair for this connection alone.
 */

#include <sodium.h>

#include "internal.h"

#define KEY		crypto_box_PUBLICKEYBYTES
#define MAC		crypto_box_MACBYTES
#define SHORT_NONCE	8
#define LONG_NONCE	16
#define COOKIE		96
#define SIGNATURE	64
#define SEALED_MORE	0x01
#define SEALED_COMMAND	0x02

enum curve_step { AWAITS_HELLO, AWAITS_WELCOME, AWAITS_INITIATE, AWAITS_READY };

/* The commands, less their names. Metadata follows the last two, within their boxes. */
struct hello {
	uint8_t version[2], padding[72], transient[KEY], nonce[SHORT_NONCE], box[MAC + SIGNATURE];
};

struct welcome {
	uint8_t nonce[LONG_NONCE], mac[MAC], transient[KEY], cookie[COOKIE];
};

struct vouch {
	uint8_t nonce[LONG_NONCE], mac[MAC], transient[KEY], server[KEY];
};

struct initiate {
	uint8_t cookie[COOKIE], nonce[SHORT_NONCE], mac[MAC], client[KEY];
	struct vouch vouch;
};

struct sealed {
	uint8_t nonce[SHORT_NONCE], mac[MAC];
};

struct keys {
	uint8_t transient_public[KEY], transient_secret[KEY], peer_transient[KEY];
	uint8_t shared[crypto_box_BEFORENMBYTES];	/* of the two transient pairs */
	uint8_t cookie[COOKIE];
	uint64_t sent, seen;				/* the latest short nonces */
};

struct nonce {
	uint8_t bytes[crypto_box_NONCEBYTES];
};

/* @prefix is as long as @rest leaves room for. */
static struct nonce nonce_of(const char *prefix, const uint8_t *rest)
{
	size_t len = strlen(prefix);
	struct nonce nonce;

	memcpy(mempcpy(nonce.bytes, prefix, len), rest, sizeof(nonce.bytes) - len);
	return nonce;
}

static struct nonce next_nonce(struct keys *keys, const char *prefix, uint8_t *place)
{
	uint64_t number = htobe64(++keys->sent);

	memcpy(place, &number, sizeof(number));
	return nonce_of(prefix, place);
}

static struct nonce random_nonce(const char *prefix, uint8_t *place)
{
	randombytes_buf(place, LONG_NONCE);
	return nonce_of(prefix, place);
}

static bool check(struct zmtp *zmtp, bool good, enum zmtp_fault fault)
{
	if (!good)
		zmtp_fail_protocol(zmtp, fault);
	return good;
}

static bool check_crypto(struct zmtp *zmtp, int result)
{
	return check(zmtp, !result, ZMTP_CRYPTOGRAPHIC);
}

/* These two work in place, on the @len bytes that follow @mac. */
static void seal_shared(struct keys *keys, const char *prefix, uint8_t *nonce, uint8_t *mac,
			size_t len)
{
	crypto_box_detached_afternm(mac + MAC, mac, mac + MAC, len,
				    next_nonce(keys, prefix, nonce).bytes, keys->shared);
}

static bool open_shared(struct zmtp *zmtp, const char *prefix, const uint8_t *nonce, uint8_t *mac,
			size_t len)
{
	struct keys *keys = zmtp->keys;
	uint64_t number;

	memcpy(&number, nonce, sizeof(number));
	number = be64toh(number);
	/* Only the handshake's own nonces may start anywhere. */
	if (!check(zmtp, number > keys->seen || zmtp->phase == ZMTP_HANDSHAKE,
		   ZMTP_INVALID_SEQUENCE))
		return false;
	keys->seen = number;
	return check_crypto(zmtp, crypto_box_open_detached_afternm(mac + MAC, mac + MAC, mac, len,
								   nonce_of(prefix, nonce).bytes,
								   keys->shared));
}

static bool agree(struct zmtp *zmtp, const uint8_t *peer_transient)
{
	struct keys *keys = zmtp->keys;

	memcpy(keys->peer_transient, peer_transient, KEY);
	return check_crypto(zmtp, crypto_box_beforenm(keys->shared, peer_transient,
						      keys->transient_secret));
}

static void send_hello(struct zmtp *zmtp)
{
	struct hello hello = { .version = { 1, 0 } };
	struct keys *keys = zmtp->keys;
	struct nonce nonce = next_nonce(keys, "CurveZMQHELLO---", hello.nonce);

	crypto_box_keypair(keys->transient_public, keys->transient_secret);
	memcpy(hello.transient, keys->transient_public, KEY);
	if (check_crypto(zmtp, crypto_box_easy(hello.box, hello.box + MAC, SIGNATURE, nonce.bytes,
					       zmtp->security->server_key, keys->transient_secret)))
		zmtp_send_command(zmtp, "HELLO", &hello, sizeof(hello));
	zmtp->step = AWAITS_WELCOME;
}

static void curve_start(struct zmtp *zmtp)
{
	zmtp->keys = calloc(1, sizeof(struct keys));
	if (!zmtp->keys)
		zmtp_fail(zmtp, KXS_CAUSE_NO_MEMORY, 0);
	else if (!zmtp->security->as_server)
		send_hello(zmtp);
}

/* The cookie need carry no state, as this side keeps its keys for the connection. */
static void send_welcome(struct zmtp *zmtp)
{
	struct keys *keys = zmtp->keys;
	struct welcome welcome;
	struct nonce nonce = random_nonce("WELCOME-", welcome.nonce);

	randombytes_buf(keys->cookie, COOKIE);
	memcpy(welcome.cookie, keys->cookie, COOKIE);
	memcpy(welcome.transient, keys->transient_public, KEY);
	if (check_crypto(zmtp,
			 crypto_box_detached(welcome.transient, welcome.mac, welcome.transient,
					     KEY + COOKIE, nonce.bytes, keys->peer_transient,
					     zmtp->security->secret_key)))
		zmtp_send_command(zmtp, "WELCOME", &welcome, sizeof(welcome));
	zmtp->step = AWAITS_INITIATE;
}

static void take_hello(struct zmtp *zmtp, struct span body)
{
	struct hello *hello = (void *)body.data;
	struct keys *keys = zmtp->keys;

	if (!check(zmtp, body.len == sizeof(*hello) && hello->version[0] == 1 && !hello->version[1],
		   ZMTP_MALFORMED_HELLO) ||
	    !check_crypto(zmtp,
			  crypto_box_open_easy(hello->box + MAC, hello->box, sizeof(hello->box),
					       nonce_of("CurveZMQHELLO---", hello->nonce).bytes,
					       hello->transient, zmtp->security->secret_key)))
		return;
	crypto_box_keypair(keys->transient_public, keys->transient_secret);
	if (agree(zmtp, hello->transient))
		send_welcome(zmtp);
}

static void send_initiate(struct zmtp *zmtp, const uint8_t *cookie)
{
	uint8_t body[sizeof(struct initiate) + METADATA_MAX];
	const struct security *security = zmtp->security;
	struct initiate *initiate = (void *)body;
	struct vouch *vouch = &initiate->vouch;
	struct nonce nonce = random_nonce("VOUCH---", vouch->nonce);
	size_t len = sizeof(*initiate) + zmtp_write_metadata(zmtp, body + sizeof(*initiate));
	struct keys *keys = zmtp->keys;

	memcpy(initiate->cookie, cookie, COOKIE);
	memcpy(initiate->client, security->public_key, KEY);
	memcpy(vouch->transient, keys->transient_public, KEY);
	memcpy(vouch->server, security->server_key, KEY);
	if (!check_crypto(zmtp, crypto_box_detached(vouch->transient, vouch->mac, vouch->transient,
						    2 * KEY, nonce.bytes, keys->peer_transient,
						    security->secret_key)))
		return;
	seal_shared(keys, "CurveZMQINITIATE", initiate->nonce,
		    body + offsetof(struct initiate, mac), len - offsetof(struct initiate, client));
	zmtp_send_command(zmtp, "INITIATE", body, len);
	zmtp->step = AWAITS_READY;
}

static void take_welcome(struct zmtp *zmtp, struct span body)
{
	struct welcome *welcome = (void *)body.data;
	const struct keys *keys = zmtp->keys;

	if (check(zmtp, body.len == sizeof(*welcome), ZMTP_MALFORMED_WELCOME) &&
	    check_crypto(zmtp, crypto_box_open_detached(welcome->transient, welcome->transient,
							welcome->mac, KEY + COOKIE,
							nonce_of("WELCOME-", welcome->nonce).bytes,
							zmtp->security->server_key,
							keys->transient_secret)) &&
	    agree(zmtp, welcome->transient))
		send_initiate(zmtp, welcome->cookie);
}

/* Does the owner of the lasting key @client stand behind this connection, to this server? */
static bool check_vouch(struct zmtp *zmtp, struct vouch *vouch, const uint8_t *client)
{
	const struct keys *keys = zmtp->keys;
	uint8_t server[KEY];

	if (!check_crypto(zmtp, crypto_box_open_detached(vouch->transient, vouch->transient,
							 vouch->mac, 2 * KEY,
							 nonce_of("VOUCH---", vouch->nonce).bytes,
							 client, keys->transient_secret)))
		return false;
	crypto_scalarmult_base(server, zmtp->security->secret_key);
	return check(zmtp, !sodium_memcmp(vouch->transient, keys->peer_transient, KEY) &&
			   !sodium_memcmp(vouch->server, server, KEY), ZMTP_KEY_EXCHANGE);
}

static void take_initiate(struct zmtp *zmtp, struct span body)
{
	struct initiate *initiate = (void *)body.data;
	struct keys *keys = zmtp->keys;

	if (!check(zmtp, body.len >= sizeof(*initiate), ZMTP_MALFORMED_INITIATE) ||
	    !check_crypto(zmtp, sodium_memcmp(initiate->cookie, keys->cookie, COOKIE)) ||
	    !open_shared(zmtp, "CurveZMQINITIATE", initiate->nonce,
			 body.data + offsetof(struct initiate, mac),
			 body.len - offsetof(struct initiate, client)) ||
	    !check_vouch(zmtp, &initiate->vouch, initiate->client))
		return;
	sodium_memzero(keys->transient_secret, KEY);
	span_skip(&body, sizeof(*initiate));
	if (!zmtp_read_metadata(zmtp, body))
		return;
	zmtp->credentials[0].len = KEY;
	memcpy(zmtp->credentials[0].bytes, initiate->client, KEY);
	zmtp->credential_count = 1;
	zmtp->phase = ZMTP_AUTHENTICATING;
}

static void curve_ready(struct zmtp *zmtp)
{
	uint8_t body[sizeof(struct sealed) + METADATA_MAX];
	size_t len = zmtp_write_metadata(zmtp, body + sizeof(struct sealed));

	seal_shared(zmtp->keys, "CurveZMQREADY---", body, body + SHORT_NONCE, len);
	zmtp_send_command(zmtp, "READY", body, sizeof(struct sealed) + len);
}

static bool open_sealed(struct zmtp *zmtp, const char *prefix, struct span *body)
{
	uint8_t *nonce = body->data;

	span_skip(body, sizeof(struct sealed));
	return open_shared(zmtp, prefix, nonce, nonce + SHORT_NONCE, body->len);
}

static void take_ready(struct zmtp *zmtp, struct span body)
{
	struct keys *keys = zmtp->keys;

	sodium_memzero(keys->transient_secret, KEY);
	if (check(zmtp, body.len >= sizeof(struct sealed), ZMTP_MALFORMED_READY) &&
	    open_sealed(zmtp, "CurveZMQREADY---", &body) && zmtp_read_metadata(zmtp, body))
		zmtp_conclude(zmtp, false);
}

static void curve_command(struct zmtp *zmtp, struct span command)
{
	static const struct {
		const char *name;
		void (*take)(struct zmtp *zmtp, struct span body);
	} awaited[] = {
		[AWAITS_HELLO] = { "HELLO", take_hello },
		[AWAITS_WELCOME] = { "WELCOME", take_welcome },
		[AWAITS_INITIATE] = { "INITIATE", take_initiate },
		[AWAITS_READY] = { "READY", take_ready },
	};

	if (check(zmtp, command_is(&command, awaited[zmtp->step].name), ZMTP_UNEXPECTED_COMMAND))
		awaited[zmtp->step].take(zmtp, command);
}

static const char *message_prefix(bool from_server)
{
	return from_server ? "CurveZMQMESSAGES" : "CurveZMQMESSAGEC";
}

static void curve_seal(struct zmtp *zmtp, uint8_t flags, const struct span pieces[2])
{
	static const char name[8] = "\7MESSAGE";
	size_t len = pieces[0].len + pieces[1].len;
	uint8_t *nonce = zmtp_add_frame(zmtp, SEAL_OVERHEAD + len, 0), *content;

	if (!nonce)
		return;
	nonce = mempcpy(nonce, name, sizeof(name));
	content = nonce + sizeof(struct sealed);
	*content++ = (flags & FRAME_MORE ? SEALED_MORE : 0) |
		     (flags & FRAME_COMMAND ? SEALED_COMMAND : 0);
	kxs_copy(content, pieces[0].data, pieces[0].len);
	kxs_copy(content + pieces[0].len, pieces[1].data, pieces[1].len);
	seal_shared(zmtp->keys, message_prefix(zmtp->security->as_server), nonce,
		    nonce + SHORT_NONCE, 1 + len);
}

static bool curve_open(struct zmtp *zmtp, struct span *frame, uint8_t *flags)
{
	if (!check(zmtp, command_is(frame, "MESSAGE"), ZMTP_UNEXPECTED_COMMAND) ||
	    !check(zmtp, frame->len > sizeof(struct sealed), ZMTP_MALFORMED_MESSAGE) ||
	    !open_sealed(zmtp, message_prefix(!zmtp->security->as_server), frame))
		return false;
	*flags = (frame->data[0] & SEALED_MORE ? FRAME_MORE : 0) |
		 (frame->data[0] & SEALED_COMMAND ? FRAME_COMMAND : 0);
	span_skip(frame, 1);
	return true;
}

static void curve_free(struct zmtp *zmtp)
{
	if (zmtp->keys)
		sodium_memzero(zmtp->keys, sizeof(struct keys));
	free(zmtp->keys);
}

const struct mechanism curve_mechanism = {
	.name = "CURVE",
	.start = curve_start,
	.command = curve_command,
	.ready = curve_ready,
	.seal = curve_seal,
	.open = curve_open,
	.free = curve_free,
};
