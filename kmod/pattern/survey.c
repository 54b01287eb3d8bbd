// SPDX-License-Identifier: GPL-2.0
/* SURVEYOR asks every peer and collects answers until a deadline; RESPONDENT answers. */

#include <linux/random.h>

#include "pattern/patterns.h"

#define SURVEYORS	(BIT(KXS_SURVEYOR) | BIT(KXS_XSURVEYOR))
#define RESPONDENTS	(BIT(KXS_RESPONDENT) | BIT(KXS_XRESPONDENT))

/* The part that goes in front of a survey, and comes back in front of its answers. */
struct survey_number {
	__le32 header;
	__be32 number;
};

struct surveyor {
	bool started;
	ktime_t deadline;
	struct survey_number current_survey;
};

static struct surveyor *surveyor_of(struct kxs_socket *sock)
{
	return (struct surveyor *)sock->state;
}

static int surveyor_init(struct kxs_socket *sock)
{
	struct survey_number *survey = &surveyor_of(sock)->current_survey;

	survey->header = cpu_to_le32(sizeof(survey->number) | KXS_PART_MORE);
	survey->number = cpu_to_be32(get_random_u32());
	return 0;
}

static int surveyor_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	struct surveyor *surveyor = surveyor_of(sock);
	int timeout = sock->options.survey_timeout;

	surveyor->started = true;
	/* The manual's endless timeout is -1, and libxs's is 0. */
	surveyor->deadline = timeout <= 0 ? KTIME_MAX : ktime_add_ms(ktime_get(), timeout);
	be32_add_cpu(&surveyor->current_survey.number, 1);
	kxs_fanout_send(sock, &surveyor->current_survey, sizeof(struct survey_number), msg);
	return 0;
}

static ktime_t surveyor_deadline(struct kxs_socket *sock)
{
	return surveyor_of(sock)->deadline;
}

static int surveyor_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	struct surveyor *surveyor = surveyor_of(sock);

	if (!surveyor->started)
		return -KXS_EFSM;
	if (!ktime_before(ktime_get(), surveyor->deadline))
		return -ETIMEDOUT;
	while (kxs_fair_look(sock, delivery)) {
		size_t len;
		const u8 *data = kxs_pipe_peek(delivery->pipe, sizeof(struct survey_number), &len);

		if (len == sizeof(struct survey_number) &&
		    !memcmp(data, &surveyor->current_survey, len)) {
			delivery->skip = len;
			return 0;
		}
		kxs_pipe_discard(delivery->pipe);
	}
	return -EAGAIN;
}

const struct kxs_pattern kxs_surveyor_pattern = {
	.type		= KXS_SURVEYOR,
	.peers		= RESPONDENTS,
	.flags		= KXS_PATTERN_SINGLE_PART | KXS_PATTERN_ENVELOPES | KXS_PATTERN_TO_MANY,
	.socket_size	= sizeof(struct surveyor),
	.init		= surveyor_init,
	.room		= kxs_dropping_room,
	.send		= surveyor_send,
	.peek		= surveyor_peek,
	.deadline	= surveyor_deadline,
};

static bool precedes_last_part(u32 header, u32 next_header)
{
	return !(next_header & KXS_PART_MORE);
}

static int respondent_peek(struct kxs_socket *sock, struct kxs_delivery *delivery)
{
	return kxs_replier_peek(sock, delivery, precedes_last_part);
}

const struct kxs_pattern kxs_respondent_pattern = {
	.type		= KXS_RESPONDENT,
	.peers		= SURVEYORS,
	.flags		= KXS_PATTERN_TAKES_TURNS | KXS_PATTERN_SINGLE_PART |
			  KXS_PATTERN_ENVELOPES | KXS_PATTERN_DROPS,
	.socket_size	= sizeof(struct kxs_replier),
	.init		= kxs_replier_init,
	.destroy	= kxs_replier_destroy,
	.down		= kxs_replier_down,
	.room		= kxs_replier_room,
	.send		= kxs_replier_send,
	.peek		= respondent_peek,
	.take		= kxs_replier_take,
};

static int xsurveyor_send(struct kxs_socket *sock, struct kxs_msg *msg)
{
	kxs_fanout_send(sock, NULL, 0, msg);
	return 0;
}

const struct kxs_pattern kxs_xsurveyor_pattern = {
	.type		= KXS_XSURVEYOR,
	.peers		= RESPONDENTS,
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW |
			  KXS_PATTERN_TO_MANY,
	.room		= kxs_dropping_room,
	.send		= xsurveyor_send,
	.peek		= kxs_fair_peek,
};

static enum kxs_cause xrespondent_up(struct kxs_pipe *pipe)
{
	kxs_route_number(pipe, false);
	return kxs_route_up(pipe);
}

const struct kxs_pattern kxs_xrespondent_pattern = {
	.type		= KXS_XRESPONDENT,
	.peers		= SURVEYORS,
	.flags		= KXS_PATTERN_RINGS | KXS_PATTERN_ENVELOPES | KXS_PATTERN_RAW |
			  KXS_PATTERN_DROPS,
	.socket_size	= sizeof(struct kxs_router),
	.pipe_size	= sizeof(struct kxs_route),
	.up		= xrespondent_up,
	.down		= kxs_route_forget,
	.room		= kxs_dropping_room,
	.send		= kxs_route_send,
	.peek		= kxs_route_peek,
};
