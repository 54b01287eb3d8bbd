// SPDX-License-Identifier: MIT
/* The forms of an endpoint, their errors, and what an endpoint costs the process. */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netpacket/packet.h>
#include <signal.h>

#include "kxs_test.h"
#include "support/names.h"
#include "support/raw.h"

/* The call fails with @error, and xs_strerror() has these words for it. */
#define FAILS_SAYING(call, error, words) do {		\
	FAILS(call, error);				\
	check_contains(xs_strerror(error), words);	\
} while (0)

#define AT(format, ...) text_of("%s://" format, variant->scheme, ##__VA_ARGS__)

static bool is_address(struct kxs_addr addr, const char *wanted)
{
	char ip[INET6_ADDRSTRLEN];

	return inet_ntop(addr.family, addr.bytes, ip, sizeof(ip)) && !strcmp(ip, wanted);
}

TEST_F(ip, a_picked_port_can_be_read_back_and_dialled)
{
	const char *netdev = setting("KXS_TEST_NETDEV");
	void *pull = open_socket(XS_PULL);

	for (const char *port = "0*"; *port; port++) {
		int id = bind_to(pull, AT("%s:%c", netdev, *port));
		struct kxs_endpoint_info info = endpoint_info(pull, id);

		CHECK(info.addr.port && is_address(info.addr, setting("KXS_TEST_ADDR")));
		check_text(info.text, AT("%s:%u", setting("KXS_TEST_ADDR"), info.addr.port));
		put(dial(XS_PUSH, AT("%s:%u", setting("KXS_TEST_ADDR"), info.addr.port)), "hello");
		expect(pull, "hello");
	}
}

TEST_F(ip, a_source_is_an_address_or_an_interface)
{
	const char *own = setting("KXS_TEST_ADDR");
	int port = fresh_port();
	void *pull = listen_at(XS_PULL, AT("%s:%d", own, port));
	struct kxs_addr second, first;

	shell("ip address add 192.0.2.77/24 dev $KXS_TEST_NETDEV");
	dial(XS_PUSH, AT("192.0.2.77;%s:%d", own, port));
	second = await_event(pull, KXS_EVENT_CONNECTED).addr;
	dial(XS_PUSH, AT("%s;%s:%d", setting("KXS_TEST_NETDEV"), own, port));
	first = await_event(pull, KXS_EVENT_CONNECTED).addr;
	shell("ip address del 192.0.2.77/24 dev $KXS_TEST_NETDEV");
	CHECK(is_address(second, "192.0.2.77") && is_address(first, own));
}

TEST_F(ip, errors_say_what_is_wrong_and_leave_nothing_behind)
{
	void *pull = open_socket(XS_PULL);

	use_private_names(false);
	FAILS_SAYING(xs_bind(pull, NULL), EINVAL, "TRANSPORT://ADDRESS");
	FAILS_SAYING(xs_bind(pull, "udp://*:1"), EPROTONOSUPPORT, "rdma");
	FAILS_SAYING(xs_bind(pull, AT("*:89999")), EINVAL, "65535");
	FAILS_SAYING(xs_bind(pull, AT("nosuch0:5555")), ENODEV, "No such interface");
	FAILS_SAYING(xs_connect(pull, AT("*:5555")), EINVAL, "host name");
	FAILS_SAYING(xs_connect(pull, AT("nosuch0;192.0.2.1:5555")), ENODEV, "No such interface");
	FAILS_SAYING(xs_bind(pull, text_of("inproc://%0400d", 0)), ENAMETOOLONG, "319");
	FAILS_SAYING(xs_bind(pull, AT(DEAD_ADDRESS ":5555")), EADDRNOTAVAIL, "this host's");
	FAILS_SAYING(xs_shutdown(pull, 7), EINVAL, "no endpoint with that ID");
	set_int(pull, XS_IPV4ONLY, 0);
	FAILS_SAYING(xs_connect(pull, AT("[fe80::1%%nosuch0]:5555")), ENODEV, "scope");
	FAILS_SAYING(xs_connect(pull, AT("192.0.2.1;[::1]:5555")), EINVAL, "both");
	CHECK_EQ(socket_info(pull).endpoints, 0);
	CHECK_EQ(xs_bind(pull, fresh_endpoint()), 1);
}

TEST(tcp_needs_leave_for_ipv6_and_is_then_dual_stack)
{
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);
	int port = fresh_port();

	FAILS_SAYING(xs_bind(pull, "tcp://[::1]:5555"), ENODEV, "XS_IPV4ONLY");
	FAILS_SAYING(xs_connect(push, "tcp://[::1]:5555"), EINVAL, "XS_IPV4ONLY");
	set_int(pull, XS_IPV4ONLY, 0);
	set_int(push, XS_IPV4ONLY, 0);
	bind_to(pull, text_of("tcp://*:%d", port));
	connect_to(push, text_of("tcp://::1:%d", port));
	CHECK(is_address(await_event(pull, KXS_EVENT_CONNECTED).addr, "::1"));
	connect_to(push, text_of("tcp://127.0.0.1:%d", port));
	CHECK(is_address(await_event(pull, KXS_EVENT_CONNECTED).addr, "127.0.0.1"));
}

TEST(each_failed_try_has_its_own_cause)
{
	static const struct {
		const char *endpoint;
		enum kxs_cause cause;
		int error;
	} tries[] = {
		{ "tcp://127.0.0.1:9", KXS_CAUSE_NO_LISTENER, ECONNREFUSED },
		{ "ipc:///tmp/kxs-nothing-here", KXS_CAUSE_NO_LISTENER, ENOENT },
		{ "ipc:///dev/null/below", KXS_CAUSE_SYSTEM, ENOTDIR },
		{ "tcp://203.0.113.1:9", KXS_CAUSE_NO_ROUTE, ENETUNREACH },
		{ "tcp://" DEAD_ADDRESS ";127.0.0.1:9", KXS_CAUSE_SYSTEM, EADDRNOTAVAIL },
		{}
	};

	for (int i = 0; tries[i].endpoint; i++) {
		void *push = dial(XS_PUSH, tries[i].endpoint);

		CHECK_EQ(await_cause(push, KXS_EVENT_RETRYING, tries[i].cause).reason.error,
			 tries[i].error);
		close_socket(push);
	}
}

static void hold_inherited_fds(void)
{
	pid_t parent = getpid();

	if (fork())
		return;
	while (getppid() == parent)
		sleep_ms(50);
	_exit(0);
}

TEST_F(remote, an_address_is_free_at_once_though_a_child_has_the_fds)
{
	const char *endpoint = fresh_endpoint();
	void *pull = listen_at(XS_PULL, endpoint), *push = dial(XS_PUSH, endpoint);

	await_peers(pull, 1);
	await_peers(push, 1);
	hold_inherited_fds();
	CHECK_EQ(xs_shutdown(pull, 1), 0);
	CHECK_EQ(xs_bind(pull, endpoint), 1);
	await_event(push, KXS_EVENT_DISCONNECTED);
	put(push, "again");
	expect(pull, "again");

	hold_inherited_fds();
	close_socket(pull);
	close_socket(listen_at(XS_PULL, endpoint));
	close_socket(push);
	CHECK_RANGE(TIMED(end_context()), 0, slow(1000));
}

TEST(only_the_bridge_has_a_thread_and_it_leaves_nothing)
{
	int fds = (fresh_port(), count_entries("/proc/self/fd"));
	void *pull = open_socket(XS_PULL), *push = open_socket(XS_PUSH);

	join(pull, push);
	use_transport("inproc");
	join(pull, push);
	CHECK_EQ(count_entries("/proc/self/task"), 1);
	use_transport("tcp");
	join(pull, push);
	use_transport("ipc");
	join(pull, push);
	CHECK_EQ(count_entries("/proc/self/task"), 2);

	close_socket(pull);
	close_socket(push);
	end_context();
	EVENTUALLY(count_entries("/proc/self/task") == 1);
	CHECK_EQ(count_entries("/proc/self/fd"), fds);
}

TEST(the_bridge_takes_none_of_the_programs_signals)
{
	sigset_t usr1;

	listen_at(XS_PULL, "tcp://127.0.0.1:*");
	sigemptyset(&usr1);
	sigaddset(&usr1, SIGUSR1);
	CHECK(!sigprocmask(SIG_BLOCK, &usr1, NULL) && !kill(getpid(), SIGUSR1));
	sleep_ms(QUIET);
	CHECK_EQ(sigwaitinfo(&usr1, NULL), SIGUSR1);
}

TEST(allowed_ranges_add_up_to_their_limit)
{
	void *pull = open_socket(XS_PULL);

	FAILS_SAYING(kxs_allow(pull, "10.1/16"), EINVAL, "ADDRESS/BITS");
	for (int i = 0; i < KXS_RANGES_MAX; i++)
		CHECK_EQ(kxs_allow(pull, text_of("10.%d.0.0/16", i)), 0);
	FAILS_SAYING(kxs_allow(pull, "::1"), ENOSPC, "64");
}

TEST(multicast_checks_its_type_address_and_privilege)
{
	const char *group = text_of("%s;239.192.0.1:7500", setting("KXS_TEST_NETDEV"));
	void *sub = open_socket(XS_SUB), *pub = open_socket(XS_PUB);

	FAILS(xs_connect(open_socket(XS_PUSH), text_of("epgm://%s", group)), ENOCOMPATPROTO);
	FAILS_SAYING(xs_connect(sub, "epgm://" DEAD_ADDRESS ";239.1.1.1:7500"), EINVAL, "GROUP");
	/* OpenPGM itself would abort on the first, and refuse the second. */
	set_int(pub, XS_RATE, 1);
	set_int(pub, XS_MULTICAST_HOPS, 1000);
	set_int(pub, XS_RECOVERY_IVL, 0);
	CHECK_EQ(xs_bind(pub, text_of("epgm://%s", group)), 1);
	CHECK_EQ(socket_info(pub).peers, 1);
	CHECK_EQ(xs_shutdown(pub, 1), 0);

	become_user(1000);
	FAILS_SAYING(xs_connect(sub, text_of("pgm://%s", group)), EPERM, "CAP_NET_RAW");
	CHECK_EQ(xs_connect(sub, text_of("epgm://%s", group)), 1);
}

/* The source address of the first packet that a publisher on @interface sends to @group. */
static const char *multicast_source(const char *scheme, const char *interface, const char *group)
{
	const struct sockaddr_ll link = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(setting("KXS_TEST_NETDEV")),
	};
	struct pollfd tap = { .fd = socket(AF_PACKET, SOCK_DGRAM, 0), .events = POLLIN };
	struct ip header = {};
	void *pub;

	CHECK(!bind(tap.fd, (const struct sockaddr *)&link, sizeof(link)));
	pub = dial(XS_PUB, text_of("%s://%s;%s:%d", scheme, interface, group, fresh_port()));
	while (header.ip_dst.s_addr != inet_addr(group) || header.ip_p == IPPROTO_IGMP)
		CHECK(poll(&tap, 1, PATIENCE) == 1 && read(tap.fd, &header, sizeof(header)) > 0);
	close_socket(pub);
	close(tap.fd);
	return text_of("%s", inet_ntoa(header.ip_src));
}

TEST(multicast_leaves_from_the_address_that_was_given)
{
	const char *udp, *raw, *named;

	shell("ip address add 192.0.2.77/24 dev $KXS_TEST_NETDEV");
	udp = multicast_source("epgm", "192.0.2.77", "239.192.0.2");
	raw = multicast_source("pgm", "192.0.2.77", "239.192.0.3");
	named = multicast_source("epgm", setting("KXS_TEST_NETDEV"), "239.192.0.4");
	shell("ip address del 192.0.2.77/24 dev $KXS_TEST_NETDEV");
	check_text(udp, "192.0.2.77");
	check_text(raw, "192.0.2.77");
	check_text(named, setting("KXS_TEST_ADDR"));
}

TEST_HARNESS_MAIN
