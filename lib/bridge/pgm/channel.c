// SPDX-License-Identifier: MIT
/* The multicast plug-in, on OpenPGM. Its packet size and timings are those that libxs uses. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include <pgm/pgm.h>

#include "../multicast_plugin.h"
#include "lib/base/compiler.h"

#define WINDOW_PACKETS_MAX	(1 << 20)
#define REPAIR_TRIES		50
#define TOS_EXPEDITED		0xb8

struct channel {
	pgm_sock_t *sock;
	int epoll_fd;		/* all of OpenPGM's fds as one */
	int packet_max;
	int last_status;	/* of receiving */
};

struct setting {
	int name, value;
};

static bool library_ready;

/* OpenPGM would write to the program's standard output. */
static void discard_log(int level UNUSED, const char *restrict text UNUSED,
			void *restrict data UNUSED)
{
}

static void init_library(void)
{
	if (!pgm_supported())
		pgm_log_set_handler(discard_log, NULL);
	library_ready = pgm_init(NULL);
}

static bool set(struct channel *channel, int name, const void *value, size_t size)
{
	return pgm_setsockopt(channel->sock, IPPROTO_PGM, name, value, size);
}

static bool set_all(struct channel *channel, const struct setting *settings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!set(channel, settings[i].name, &settings[i].value, sizeof(int)))
			return false;
	return true;
}

static bool get(struct channel *channel, int name, void *value, socklen_t size)
{
	return pgm_getsockopt(channel->sock, IPPROTO_PGM, name, value, &size);
}

/* OpenPGM aborts on less than one packet a second. */
static int bytes_per_second(const struct channel_config *config)
{
	return MIN(MAX(config->rate_kbit * 125LL, MULTICAST_MTU), INT_MAX);
}

static int window_packets(const struct channel_config *config)
{
	long long bytes = (long long)bytes_per_second(config) * config->recovery_ms / 1000;

	return MIN(MAX(bytes / MULTICAST_MTU, 1), WINDOW_PACKETS_MAX);
}

static bool configure_sender(struct channel *channel, const struct channel_config *config)
{
	static const int heartbeats[] = {
		pgm_msecs(100), pgm_msecs(100), pgm_msecs(100), pgm_msecs(100), pgm_msecs(1300),
		pgm_secs(7), pgm_secs(16), pgm_secs(25), pgm_secs(30),
	};
	const struct setting settings[] = {
		{ PGM_SEND_ONLY, 1 },
		{ PGM_ODATA_MAX_RTE, bytes_per_second(config) },
		{ PGM_TXW_SQNS, window_packets(config) },
		{ PGM_AMBIENT_SPM, pgm_secs(30) },
	};

	return set_all(channel, settings, LENGTH_OF(settings)) &&
	       set(channel, PGM_HEARTBEAT_SPM, heartbeats, sizeof(heartbeats));
}

static bool configure_receiver(struct channel *channel, const struct channel_config *config)
{
	const struct setting settings[] = {
		{ PGM_RECV_ONLY, 1 },
		{ PGM_RXW_SQNS, window_packets(config) },
		{ PGM_PEER_EXPIRY, pgm_secs(300) },
		{ PGM_SPMR_EXPIRY, pgm_msecs(25) },
		{ PGM_NAK_BO_IVL, pgm_msecs(50) },
		{ PGM_NAK_RPT_IVL, pgm_msecs(200) },
		{ PGM_NAK_RDATA_IVL, pgm_msecs(200) },
		{ PGM_NAK_DATA_RETRIES, REPAIR_TRIES },
		{ PGM_NAK_NCF_RETRIES, REPAIR_TRIES },
	};

	return set_all(channel, settings, LENGTH_OF(settings));
}

static bool configure(struct channel *channel, const struct channel_config *config)
{
	const struct setting udp[] = {
		{ PGM_UDP_ENCAP_UCAST_PORT, config->port },
		{ PGM_UDP_ENCAP_MCAST_PORT, config->port },
	};
	const struct setting mtu = { PGM_MTU, MULTICAST_MTU };

	if (config->sndbuf)
		pgm_setsockopt(channel->sock, SOL_SOCKET, SO_SNDBUF, &config->sndbuf, sizeof(int));
	if (config->rcvbuf)
		pgm_setsockopt(channel->sock, SOL_SOCKET, SO_RCVBUF, &config->rcvbuf, sizeof(int));
	return set_all(channel, &mtu, 1) &&
	       (!config->udp || set_all(channel, udp, LENGTH_OF(udp))) &&
	       (config->sender ? configure_sender : configure_receiver)(channel, config);
}

static bool bind_interface(struct channel *channel, const struct channel_config *config,
			   const struct pgm_addrinfo_t *network)
{
	const struct sockaddr_in6 *group = (const void *)&network->ai_recv_addrs[0].gsr_group;
	struct pgm_interface_req_t interface = {
		.ir_interface = network->ai_recv_addrs[0].gsr_interface,
		.ir_scope_id = group->sin6_family == AF_INET6 ? group->sin6_scope_id : 0,
		/* Without it, OpenPGM sends from the interface's first address. */
		.ir_address = network->ai_recv_addrs[0].gsr_addr,
	};
	struct pgm_sockaddr_t own = { .sa_port = config->port };

	/* A restarted sender must not pass for its former self. */
	return getrandom(&own.sa_addr.gsi, sizeof(own.sa_addr.gsi), 0) > 0 &&
	       pgm_bind3(channel->sock, &own, sizeof(own), &interface, sizeof(interface),
			 &interface, sizeof(interface), NULL);
}

static bool join_groups(struct channel *channel, const struct channel_config *config,
			const struct pgm_addrinfo_t *network)
{
	const int tos = config->tos >= 0 ? config->tos : TOS_EXPEDITED;
	const struct setting settings[] = {
		{ PGM_MULTICAST_LOOP, 0 },
		{ PGM_MULTICAST_HOPS, MIN(config->hops, UINT8_MAX) },
		{ PGM_NOBLOCK, 1 },
	};

	for (uint32_t i = 0; i < network->ai_recv_addrs_len; i++)
		if (!set(channel, PGM_JOIN_GROUP, &network->ai_recv_addrs[i],
			 sizeof(struct group_req)))
			return false;
	/* This one fails on IPv6, and is not worth failing for. */
	set(channel, PGM_TOS, &tos, sizeof(tos));
	return set(channel, PGM_SEND_GROUP, network->ai_send_addrs, sizeof(struct group_req)) &&
	       set_all(channel, settings, LENGTH_OF(settings)) && pgm_connect(channel->sock, NULL);
}

static bool watch_fd(struct channel *channel, int name, uint32_t events)
{
	int fd;

	return get(channel, name, &fd, sizeof(fd)) && !fcntl(fd, F_SETFD, FD_CLOEXEC) &&
	       (!events || !epoll_ctl(channel->epoll_fd, EPOLL_CTL_ADD, fd,
				      &(struct epoll_event){ .events = events }));
}

static bool gather_fds(struct channel *channel, bool sender)
{
	channel->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return channel->epoll_fd >= 0 && watch_fd(channel, PGM_SEND_SOCK, 0) &&
	       watch_fd(channel, PGM_RECV_SOCK, EPOLLIN) &&
	       watch_fd(channel, PGM_PENDING_SOCK, EPOLLIN) &&
	       (!sender || watch_fd(channel, PGM_REPAIR_SOCK, EPOLLIN));
}

static int create_socket(struct channel *channel, const struct channel_config *config, int family)
{
	pgm_error_t *error = NULL;
	int code;

	if (pgm_socket(&channel->sock, family, SOCK_SEQPACKET,
		       config->udp ? IPPROTO_UDP : IPPROTO_PGM, &error))
		return 0;
	code = error ? error->code : PGM_ERROR_FAILED;
	pgm_error_free(error);
	channel->sock = NULL;
	return code == PGM_ERROR_PERM ? EPERM : code == PGM_ERROR_MFILE ? EMFILE : EINVAL;
}

static int set_up(struct channel *channel, const struct channel_config *config, const char **why)
{
	pgm_error_t *unread = NULL;	/* with nowhere to put it, OpenPGM goes on after an error */
	struct pgm_addrinfo_t *network;
	int error;

	*why = "A multicast endpoint has the form INTERFACE;GROUP:PORT, with a local interface";
	if (!pgm_getaddrinfo(config->network, NULL, &network, &unread)) {
		pgm_error_free(unread);
		return EINVAL;
	}

	error = create_socket(channel, config, network->ai_send_addrs[0].gsr_group.ss_family);
	if (error) {
		*why = error == EPERM ? "pgm:// needs CAP_NET_RAW; epgm:// does not" :
					"OpenPGM could not open its sockets";
	} else if (!configure(channel, config) || !bind_interface(channel, config, network) ||
		   !join_groups(channel, config, network) || !gather_fds(channel, config->sender) ||
		   !get(channel, PGM_MSS, &channel->packet_max, sizeof(channel->packet_max))) {
		*why = "OpenPGM could not join that group on that interface and port";
		error = EINVAL;
	}
	pgm_freeaddrinfo(network);
	return error;
}

static void channel_close(struct channel *channel)
{
	if (channel->sock)
		pgm_close(channel->sock, true);
	if (channel->epoll_fd >= 0)
		close(channel->epoll_fd);
	free(channel);
}

static struct channel *channel_open(const struct channel_config *config, const char **why)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct channel *channel;
	int error;

	pthread_once(&once, init_library);
	*why = "OpenPGM could not be started";
	errno = EPROTONOSUPPORT;
	channel = library_ready ? calloc(1, sizeof(*channel)) : NULL;
	if (!channel)
		return NULL;
	channel->epoll_fd = -1;

	error = set_up(channel, config, why);
	if (!error)
		return channel;
	channel_close(channel);
	errno = error;
	return NULL;
}

static size_t channel_packet_max(const struct channel *channel)
{
	return channel->packet_max;
}

static int channel_fd(const struct channel *channel)
{
	return channel->epoll_fd;
}

static int remaining_ms(struct channel *channel, int name)
{
	struct timeval left = {};

	get(channel, name, &left, sizeof(left));
	return left.tv_sec * 1000 + left.tv_usec / 1000 + 1;
}

/*
 * OpenPGM 5.3 copies a packet with aligned SSE loads and stores, and so crashes unless the source
 * lies on the same 16-byte grid as its place in a buffer from malloc().
 */
#define PAYLOAD_MISALIGNMENT \
	((sizeof(struct pgm_sk_buff_t) + sizeof(struct pgm_header) + sizeof(struct pgm_data)) % 16)

static int channel_send(struct channel *channel, const void *bytes, size_t len)
{
	_Alignas(16) uint8_t staging[PAYLOAD_MISALIGNMENT + MULTICAST_MTU];
	const void *payload = memcpy(staging + PAYLOAD_MISALIGNMENT, bytes, len);
	int status = pgm_send(channel->sock, payload, len, NULL);

	if (status == PGM_IO_STATUS_NORMAL)
		return 0;
	return status == PGM_IO_STATUS_RATE_LIMITED ? remaining_ms(channel, PGM_RATE_REMAIN) : 1;
}

static int channel_timeout_ms(struct channel *channel)
{
	switch (channel->last_status) {
	case PGM_IO_STATUS_WOULD_BLOCK:
		return -1;
	case PGM_IO_STATUS_TIMER_PENDING:
		return remaining_ms(channel, PGM_TIME_REMAIN);
	default:
		return 0;
	}
}

static enum channel_result channel_receive(struct channel *channel, struct packet *packet)
{
	struct pgm_sk_buff_t *first;
	struct pgm_msgv_t message;

	_Static_assert(sizeof(first->tsi) == sizeof(packet->source), "a TSI names a source");
	message.msgv_len = 0;
	channel->last_status = pgm_recvmsg(channel->sock, &message, MSG_ERRQUEUE, NULL, NULL);
	if (!message.msgv_len)
		return CHANNEL_IDLE;

	first = message.msgv_skb[0];
	memcpy(&packet->source, &first->tsi, sizeof(packet->source));
	if (channel->last_status == PGM_IO_STATUS_RESET) {
		pgm_free_skb(first);
		return CHANNEL_LOSS;
	}
	packet->sequence = first->sequence;
	packet->bytes = first->data;
	/* No Crossroads sender fragments a packet. An empty one is just as malformed. */
	packet->len = message.msgv_len == 1 ? first->len : 0;
	return CHANNEL_PACKET;
}

const struct multicast_plugin kxs_multicast_1 = {
	.open = channel_open,
	.close = channel_close,
	.packet_max = channel_packet_max,
	.send = channel_send,
	.receive = channel_receive,
	.fd = channel_fd,
	.timeout_ms = channel_timeout_ms,
};
