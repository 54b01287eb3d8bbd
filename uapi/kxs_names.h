/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The short names of the numbers in kxs_types.h, for the module, the library and the tools.
 * Scripts depend on them, so they never change. This header is not installed.
 */
#ifndef _UAPI_KXS_NAMES_H
#define _UAPI_KXS_NAMES_H

#include "kxs_types.h"

static inline const char *kxs_name_in(const char *const *names, __u32 size, __u32 value)
{
	return value < size / sizeof(*names) && names[value] ? names[value] : "unknown";
}

static inline const char *kxs_name_of_type(__u32 type)
{
	static const char *const names[] = {
		"pair", "pub", "sub", "req", "rep", "xreq", "xrep", "pull", "push", "xpub", "xsub",
		"surveyor", "respondent", "xsurveyor", "xrespondent",
	};

	return kxs_name_in(names, sizeof(names), type);
}

static inline const char *kxs_name_of_cause(__u32 cause)
{
	static const char *const names[] = {
		[KXS_CAUSE_NONE] = "none",
		[KXS_CAUSE_APPLICATION] = "application",
		[KXS_CAUSE_BAD_MAGIC] = "bad-magic",
		[KXS_CAUSE_BAD_VERSION] = "bad-version",
		[KXS_CAUSE_WRONG_TYPE] = "wrong-type",
		[KXS_CAUSE_PAIR_TAKEN] = "pair-taken",
		[KXS_CAUSE_PEER_LIMIT] = "peer-limit",
		[KXS_CAUSE_ADDRESS_DENIED] = "address-denied",
		[KXS_CAUSE_BAD_TOKEN] = "bad-token",
		[KXS_CAUSE_DRAINING] = "draining",
		[KXS_CAUSE_BUSY] = "busy",
		[KXS_CAUSE_UNDECIDED] = "undecided",
		[KXS_CAUSE_IDENTITY_IN_USE] = "identity-in-use",
		[KXS_CAUSE_DROPPED] = "dropped",
		[KXS_CAUSE_PROTOCOL] = "protocol",
		[KXS_CAUSE_TOO_BIG] = "too-big",
		[KXS_CAUSE_NO_MEMORY] = "no-memory",
		[KXS_CAUSE_CONNECTION_LIMIT] = "connection-limit",
		[KXS_CAUSE_SUBSCRIPTION_LIMIT] = "subscription-limit",
		[KXS_CAUSE_CLOSED] = "closed",
		[KXS_CAUSE_EXITED] = "exited",
		[KXS_CAUSE_MTU] = "mtu",
		[KXS_CAUSE_FRAMING] = "framing",
		[KXS_CAUSE_MECHANISM] = "mechanism",
		[KXS_CAUSE_NOT_AUTHORIZED] = "not-authorized",
		[KXS_CAUSE_SESSION_UNKNOWN] = "session-unknown",
		[KXS_CAUSE_NO_KEYS] = "no-keys",
		[KXS_CAUSE_WRONG_SERVER_KEY] = "wrong-server-key",
		[KXS_CAUSE_KEY_DENIED] = "key-denied",
		[KXS_CAUSE_FOREIGN] = "foreign",
		[KXS_CAUSE_NO_REASON] = "no-reason",
		[KXS_CAUSE_NO_LISTENER] = "no-listener",
		[KXS_CAUSE_REJECTED] = "rejected",
		[KXS_CAUSE_TIMEOUT] = "timeout",
		[KXS_CAUSE_UNREACHABLE] = "unreachable",
		[KXS_CAUSE_NO_ROUTE] = "no-route",
		[KXS_CAUSE_NO_DEVICE] = "no-device",
		[KXS_CAUSE_DEVICE_REMOVED] = "device-removed",
		[KXS_CAUSE_LOOPBACK] = "loopback",
		[KXS_CAUSE_UNKNOWN_NAME] = "unknown-name",
		[KXS_CAUSE_CONNECTION_LOST] = "connection-lost",
		[KXS_CAUSE_PEER_SILENT] = "peer-silent",
		[KXS_CAUSE_SYSTEM] = "system",
		[KXS_CAUSE_SESSION_EXPIRED] = "session-expired",
		[KXS_CAUSE_SESSION_DISPLACED] = "session-displaced",
		[KXS_CAUSE_TAMPERED] = "tampered",
	};

	return kxs_name_in(names, sizeof(names), cause);
}

static inline const char *kxs_name_of_endpoint_state(__u32 state)
{
	static const char *const names[] = {
		[KXS_ENDPOINT_LISTENING] = "listening",
		[KXS_ENDPOINT_CONNECTING] = "connecting",
		[KXS_ENDPOINT_CONNECTED] = "connected",
		[KXS_ENDPOINT_WAITING] = "waiting",
		[KXS_ENDPOINT_REFUSED] = "refused",
	};

	return kxs_name_in(names, sizeof(names), state);
}

static inline const char *kxs_name_of_peer_state(__u32 state)
{
	static const char *const names[] = {
		[KXS_PEER_AWAITED] = "awaited",
		[KXS_PEER_CONNECTED] = "connected",
		[KXS_PEER_CLOSING] = "closing",
		[KXS_PEER_GONE] = "gone",
		[KXS_PEER_SUSPENDED] = "suspended",
	};

	return kxs_name_in(names, sizeof(names), state);
}

static inline const char *kxs_name_of_rail_state(__u32 state)
{
	static const char *const names[] = {
		[KXS_RAIL_IDLE] = "idle",
		[KXS_RAIL_CONNECTING] = "connecting",
		[KXS_RAIL_ACTIVE] = "active",
		[KXS_RAIL_STANDBY] = "standby",
		[KXS_RAIL_DOWN] = "down",
		[KXS_RAIL_REFUSED] = "refused",
	};

	return kxs_name_in(names, sizeof(names), state);
}

static inline const char *kxs_name_of_intake(__u32 intake)
{
	static const char *const names[] = { "open", "draining", "quiesced" };

	return kxs_name_in(names, sizeof(names), intake);
}

#endif /* _UAPI_KXS_NAMES_H */
