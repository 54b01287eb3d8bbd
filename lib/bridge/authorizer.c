// SPDX-License-Identifier: MIT
/* rdma:// binds with CURVE: the module proves each dialler's key, and the ZAP handler judges it. */
#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>

#include "lib/base/device.h"
#include "lib/base/error.h"
#include "stream.h"
#include "zmtp/zap.h"

#define RETRY_MS 1000

struct authorizer {
	struct endpoint endpoint;
	struct stream_profile *profile;
	struct identity identity;
	int admission_ms;		/* the module needs no longer for any step of one */
	struct list candidates;
};

/* It lasts until the module has surely admitted or forgotten the dialler. */
struct candidate {
	struct list link;
	struct authorizer *authorizer;
	struct zap_request zap;
	struct timer deadline;
	uint32_t peer;
	bool introduced;		/* to the front end */
	struct short_string key;
	char address[STREAM_ADDRESS_MAX];
};

static struct authorizer *to_authorizer(struct endpoint *endpoint)
{
	return container_of(endpoint, struct authorizer, endpoint);
}

static void candidate_free(struct candidate *candidate)
{
	const struct stream_profile *profile = candidate->authorizer->profile;

	if (candidate->introduced)
		profile->parted(profile, candidate->peer);
	zap_cancel(&candidate->zap);
	timer_stop(&candidate->deadline);
	list_remove(&candidate->link);
	free(candidate);
}

static void deadline_passed(struct timer *deadline)
{
	candidate_free(container_of(deadline, struct candidate, deadline));
}

/* NULL accepts. False if the dialler has gone. */
static bool give_verdict(struct endpoint *endpoint, uint32_t peer,
			 const struct kxs_refusal *refusal)
{
	struct kxs_verdict_args args = {
		.size = sizeof(args),
		.flags = refusal ? 0 : KXS_PEER_ACCEPT,
		.cookie = (uintptr_t)endpoint,
		.peer = peer,
	};

	if (refusal)
		args.refusal = *refusal;
	return !ioctl(endpoint->bridge->orders.fd, KXS_IOC_VERDICT, &args);
}

/* The handler's own words are not for the peer, so they stay out of this. */
static void refuse(struct endpoint *endpoint, uint32_t peer, const struct zap_answer *answer)
{
	struct kxs_refusal refusal = { .retry_ms = RETRY_MS };
	const char *words = "";

	if (answer->no_handler)
		words = ZAP_NO_HANDLER;
	else if (answer->error)
		words = "the ZAP handler could not be asked";
	else if (answer->fault)
		words = "the ZAP handler's reply is malformed";
	else
		refusal.code = answer->status;
	if (refusal.code && refusal.code != ZAP_NOT_NOW)
		refusal.retry_ms = KXS_RETRY_NEVER;
	refusal.data_len = strlen(words);
	memcpy(refusal.data, words, refusal.data_len);
	give_verdict(endpoint, peer, &refusal);
}

/* Before the verdict, or a message could come ahead of its properties. False: no memory. */
static bool introduce(struct candidate *candidate, const struct buffer *vouched)
{
	const struct stream_profile *profile = candidate->authorizer->profile;
	struct buffer all = {};

	if (!profile->met)
		return true;
	zmtp_add_property(&all, PROPERTY_ADDRESS, candidate->address, strlen(candidate->address));
	zap_add_key(&all, candidate->key.bytes);
	buffer_add(&all, vouched->bytes, vouched->len);
	if (!all.failed && !vouched->failed)
		candidate->introduced = profile->met(profile, candidate->peer, -1,
						     (char *)all.bytes, all.len);
	buffer_free(&all);
	return candidate->introduced;
}

static void zap_done(struct zap_request *request, const struct zap_answer *answer)
{
	struct candidate *candidate = container_of(request, struct candidate, zap);
	struct authorizer *authorizer = candidate->authorizer;
	struct endpoint *endpoint = &authorizer->endpoint;

	if (!zap_admits(&authorizer->profile->security, answer)) {
		refuse(endpoint, candidate->peer, answer);
	} else if (!introduce(candidate, &answer->properties)) {
		refuse(endpoint, candidate->peer, &(struct zap_answer){ .error = ENOMEM });
	} else if (give_verdict(endpoint, candidate->peer, NULL) && candidate->introduced) {
		/* Until it is listed as a peer, it would pass for one that has gone. */
		timer_start(&endpoint->bridge->loop, &candidate->deadline,
			    authorizer->admission_ms);
		return;
	}
	candidate_free(candidate);
}

static void ask_about(struct authorizer *authorizer, const struct kxs_candidate *dialler)
{
	struct candidate *candidate = malloc(sizeof(*candidate));
	struct endpoint *endpoint = &authorizer->endpoint;

	if (!candidate) {
		refuse(endpoint, dialler->peer, &(struct zap_answer){ .error = ENOMEM });
		return;
	}
	*candidate = (struct candidate){
		.authorizer = authorizer,
		.zap.done = zap_done,
		.peer = dialler->peer,
		.key.len = sizeof(dialler->key),
	};
	memcpy(candidate->key.bytes, dialler->key, sizeof(dialler->key));
	stream_peer_address(-1, &dialler->addr, candidate->address);
	list_insert_before(&authorizer->candidates, &candidate->link);
	timer_init(&candidate->deadline, deadline_passed);
	timer_start(&endpoint->bridge->loop, &candidate->deadline, authorizer->admission_ms);
	zap_ask(&candidate->zap, endpoint->bridge, &(struct zap_question){
		.security = &authorizer->profile->security,
		.identity = &authorizer->identity,
		.address = candidate->address,
		.mechanism = "CURVE",
		.credentials = &candidate->key,
		.credential_count = 1,
	});
}

/* The module bounds how many wait. */
static void take_candidates(struct endpoint *endpoint)
{
	for (;;) {
		struct kxs_candidate dialler = {
			.size = sizeof(dialler), .cookie = (uintptr_t)endpoint,
		};

		if (ioctl(endpoint->bridge->orders.fd, KXS_IOC_CANDIDATE, &dialler))
			return;
		ask_about(to_authorizer(endpoint), &dialler);
	}
}

static void authorizer_free(struct endpoint *endpoint)
{
	struct authorizer *authorizer = to_authorizer(endpoint);

	while (!list_empty(&authorizer->candidates))
		candidate_free(container_of(authorizer->candidates.next, struct candidate, link));
	profile_put(authorizer->profile);
	free(authorizer);
}

static const struct endpoint_ops authorizer_ops = {
	.authorize = take_candidates,
	.free = authorizer_free,
};

static int read_settings(struct authorizer *authorizer, int fd)
{
	size_t len = sizeof(authorizer->identity.bytes);
	int connect_ms, handshake_ms, ask_ms;

	if (kxs_get_option(fd, KXS_OPT_IDENTITY, authorizer->identity.bytes, &len) ||
	    kxs_get_int_option(fd, KXS_CONNECT_TIMEOUT, &connect_ms) ||
	    kxs_get_int_option(fd, KXS_HANDSHAKE_TIMEOUT, &handshake_ms) ||
	    kxs_get_int_option(fd, KXS_ASK_TIMEOUT, &ask_ms))
		return -1;
	authorizer->identity.len = len;
	authorizer->admission_ms = MIN((int64_t)connect_ms + handshake_ms + ask_ms, INT_MAX);
	return 0;
}

int bridge_authorize(struct endpoint_request *request)
{
	struct kxs_bridge *bridge = bridge_get(request->socket);
	struct authorizer settings = { .endpoint = { .ops = &authorizer_ops, .bridge = bridge } };
	struct authorizer *authorizer;

	if (!bridge || read_settings(&settings, request->socket->fd))
		return -1;
	authorizer = malloc(sizeof(*authorizer));
	if (!authorizer)
		return kxs_fail(ENOMEM);
	*authorizer = settings;
	authorizer->profile = profile_get(request->profile);
	list_init(&authorizer->candidates);
	request->args.flags |= KXS_ENDPOINT_AUTHORIZE;
	return endpoint_add(&authorizer->endpoint, request);
}
