// SPDX-License-Identifier: MIT
/* Which of this host's addresses a bind means by a name, and reads back with a picked port. */
#include <sched.h>
#include <sys/mount.h>

#include "kxs_test.h"
#include "support/names.h"

#define FAILS_SAYING(call, error, words) do {		\
	FAILS(call, error);				\
	check_contains(xs_strerror(error), words);	\
} while (0)

#define AT(format, ...) text_of("%s://" format, variant->scheme, ##__VA_ARGS__)
#define OWN setting("KXS_TEST_ADDR")
#define OWN6 setting("KXS_TEST_ADDR6")

static void *with_ipv6(void *socket)
{
	set_int(socket, XS_IPV4ONLY, 0);
	return socket;
}

static void reach(void *pull, const char *endpoint)
{
	void *push = with_ipv6(open_socket(XS_PUSH));

	connect_to(push, endpoint);
	put(push, "hello");
	expect(pull, "hello");
	close_socket(push);
}

static struct kxs_endpoint_info expect_read_back(void *socket, const char *scheme,
						 const char *typed, const char *host)
{
	int id = bind_to(socket, text_of("%s://%s", scheme, typed));
	struct kxs_endpoint_info info = endpoint_info(socket, id);

	check_text(info.text, text_of("%s://%s:%u", scheme, host, info.addr.port));
	return info;
}

TEST_F(remote, a_picked_address_can_be_dialled_and_bound_again)
{
	const char *any = transport_is("ipc") ? AT("*") : AT("*:*");
	void *pull = open_socket(XS_PULL);
	struct kxs_endpoint_info first = endpoint_info(pull, bind_to(pull, any));
	struct kxs_endpoint_info second = endpoint_info(pull, bind_to(pull, any));

	CHECK_EQ(xs_shutdown(pull, first.id), 0);
	reach(listen_at(XS_PULL, first.text), first.text);
	reach(pull, second.text);
}

TEST_F(ip, a_wildcard_with_a_picked_port_stays_a_wildcard)
{
	static const char *const forms[] = { "*:*", "*:0", "0.0.0.0:0", "[::]:*" };
	static const uint8_t zeros[16];
	void *pull = open_socket(XS_PULL);
	struct kxs_endpoint_info info;

	info = expect_read_back(pull, variant->scheme, "*:*", OWN);
	CHECK(!memcmp(info.addr.bytes, zeros, sizeof(zeros)));
	with_ipv6(pull);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		info = expect_read_back(pull, variant->scheme, forms[i], OWN);
		CHECK(!memcmp(info.addr.bytes, zeros, sizeof(zeros)));
		reach(pull, info.text);
	}
	reach(pull, AT("[%s]:%u", OWN6, info.addr.port));
}

TEST_F(ip, a_fixed_port_reads_back_as_typed)
{
	const char *netdev = setting("KXS_TEST_NETDEV"), *device = setting("KXS_TEST_RDMADEV");
	const char *hosts[3] = { "*", netdev, device };
	void *pull = open_socket(XS_PULL);

	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		int port = fresh_port();

		CHECK_EQ(expect_read_back(pull, variant->scheme, text_of("%s:%d", hosts[i], port),
					  hosts[i]).addr.port, port);
		reach(pull, AT("%s:%d", OWN, port));
	}
}

TEST_F(ip, an_rdma_device_stands_for_its_address)
{
	const char *device = setting("KXS_TEST_RDMADEV");
	void *pull = open_socket(XS_PULL);
	struct kxs_endpoint_info info;

	info = expect_read_back(pull, variant->scheme, text_of("%s:*", device), OWN);
	reach(pull, AT("%s;%s:%u", device, OWN, info.addr.port));
}

TEST_F(ip, a_host_name_stands_for_its_local_address)
{
	void *pull;

	use_private_names(false);
	prefer_address(DEAD_ADDRESS);
	set_hosts(text_of(DEAD_ADDRESS " me far\n127.0.1.1 me near\n%s me\n%s six\n", OWN, OWN6));
	pull = open_socket(XS_PULL);
	reach(pull, expect_read_back(pull, variant->scheme, "me:*", OWN).text);

	FAILS_SAYING(xs_bind(pull, AT("far:*")), EADDRNOTAVAIL, "no address on this host");
	FAILS_SAYING(xs_bind(pull, AT("nobody:*")), ENODEV, "RDMA device or host name");
	if (transport_is("rdma"))
		FAILS_SAYING(xs_bind(pull, AT("near:*")), EADDRNOTAVAIL, "loopback");
	else
		reach(pull, expect_read_back(pull, "tcp", "near:*", "127.0.1.1").text);

	FAILS_SAYING(xs_bind(pull, AT("six:*")), EADDRNOTAVAIL, "XS_IPV4ONLY");
	with_ipv6(pull);
	reach(pull, expect_read_back(pull, variant->scheme, "six:*", text_of("[%s]", OWN6)).text);
}

TEST(tcp_reads_back_loopback_only_for_want_of_better)
{
	void *pull;

	CHECK(!unshare(CLONE_NEWNET));
	shell("ip link set lo up && ip link add c0 type dummy && ip address add 192.0.2.50 dev c0");
	pull = open_socket(XS_PULL);
	reach(pull, expect_read_back(pull, "tcp", "*:*", "127.0.0.1").text);
	shell("ip link set c0 up");
	reach(pull, expect_read_back(pull, "tcp", "*:*", "192.0.2.50").text);
}

/* Interfaces of this process's own, and a stand-in for sysfs that shows how cards lead to them. */
static void pretend_cards(void)
{
	CHECK(!unshare(CLONE_NEWNET | CLONE_NEWNS));
	CHECK(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	shell("for i in plain bond0 vlan7 ib0 bare; do ip link add $i up type dummy; done");
	shell("ip address add 192.0.2.50 dev plain && ip address add 192.0.2.51 dev bond0");
	shell("ip address add 192.0.2.52 dev vlan7 label vlan7:1");
	CHECK(!mount("none", "/sys/class", "tmpfs", 0, NULL));
	CHECK(!chdir("/sys/class"));
	shell("mkdir -p net/ib0/upper_bond0 infiniband/ipoib/device/net/ib0 infiniband/lost");
	shell("mkdir -p infiniband/roce/ports/1/gid_attrs/ndevs infiniband/unset/device/net/bare");
	shell("echo vlan7 >infiniband/roce/ports/1/gid_attrs/ndevs/4");
}

TEST(a_card_leads_to_its_bond_or_vlan)
{
	void *pull;

	pretend_cards();
	pull = open_socket(XS_PULL);
	expect_read_back(pull, "tcp", "ipoib:*", "192.0.2.51");
	expect_read_back(pull, "tcp", "roce:*", "192.0.2.52");
	FAILS_SAYING(xs_bind(pull, "rdma://unset:*"), ENODEV, "interface has no IPv4 address");
	FAILS_SAYING(xs_bind(pull, "rdma://lost:*"), ENODEV, "no network interface");
	FAILS_SAYING(xs_bind(pull, "rdma://roce/ports:*"), ENODEV, "No such");

	expect_read_back(pull, "tcp", "*:*", "192.0.2.50");
	expect_read_back(pull, "rdma", "*:*", "192.0.2.51");
}

TEST_HARNESS_MAIN
