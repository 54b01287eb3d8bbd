// SPDX-License-Identifier: MIT
/* --check: an RDMA device, a port of it that is up, and an IP address on that port. */
#include <arpa/inet.h>
#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/setting.h"

#include "check.h"

#define DEVICES		"/sys/class/infiniband"
#define MAX_NESTING	8	/* of interfaces, as in the kernel */

/* How far a port is from carrying a message; the best comes last. */
enum fitness {
	PORT_ELSEWHERE,		/* it has no interface in this network namespace */
	PORT_DOWN,
	PORT_NO_ADDRESS,
	PORT_READY
};

struct port {
	char device[64];
	unsigned int number;
	char state[32];
	bool infiniband;
	char interface[IF_NAMESIZE];
	char host[INET6_ADDRSTRLEN + 2];
	enum fitness fitness;
};

static const struct ifaddrs *find_link(const struct ifaddrs *links, const char *interface)
{
	while (links && strcmp(links->ifa_name, interface))
		links = links->ifa_next;
	return links;
}

/* A link-local address would need a scope, so it is of no help to a newcomer. */
static bool format_host(const struct sockaddr *addr, char *host, size_t size)
{
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)addr;
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)addr;
	char text[INET6_ADDRSTRLEN];

	if (addr->sa_family == AF_INET)
		return inet_ntop(AF_INET, &v4->sin_addr, host, size);
	if (addr->sa_family != AF_INET6 || IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr))
		return false;
	snprintf(host, size, "[%s]", inet_ntop(AF_INET6, &v6->sin6_addr, text, sizeof(text)));
	return true;
}

/* getifaddrs() lists IPv4 first. An address's label may be "INTERFACE:ALIAS". */
static bool find_host(const struct ifaddrs *links, const char *interface, char *host, size_t size)
{
	size_t len = strlen(interface);

	for (; links; links = links->ifa_next) {
		if (links->ifa_addr && !strncmp(links->ifa_name, interface, len) &&
		    strchr(":", links->ifa_name[len]) && format_host(links->ifa_addr, host, size))
			return true;
	}
	return false;
}

static void try_interface(struct port *port, const struct ifaddrs *links, const char *interface)
{
	const struct ifaddrs *link = find_link(links, interface);
	enum fitness fitness = PORT_READY;

	if (!link || (link->ifa_flags & IFF_LOOPBACK) || port->fitness == PORT_READY)
		return;
	if (!strstr(port->state, "ACTIVE") || !(link->ifa_flags & IFF_UP))
		fitness = PORT_DOWN;
	else if (!find_host(links, interface, port->host, sizeof(port->host)))
		fitness = PORT_NO_ADDRESS;
	if (fitness > port->fitness) {
		port->fitness = fitness;
		snprintf(port->interface, sizeof(port->interface), "%s", interface);
	}
}

static bool is_ipoib(const char *interface)
{
	char type[16];

	read_setting(type, sizeof(type), "/sys/class/net/%s/type", interface);
	return atoi(type) == ARPHRD_INFINIBAND;
}

/*
 * A bond or team of IPoIB interfaces takes their type and holds the address, but no GID names it.
 * A member with no address of its own is passed over, as it must not be given one.
 */
static void try_with_uppers(struct port *port, const struct ifaddrs *links, const char *interface,
			    unsigned int depth)
{
	char path[PATH_MAX], host[sizeof(port->host)];
	bool is_member = false;

	for (const struct ifaddrs *upper = links; upper && depth; upper = upper->ifa_next) {
		snprintf(path, sizeof(path), "/sys/class/net/%s/upper_%s", interface,
			 upper->ifa_name);
		if (access(path, F_OK) || upper != find_link(links, upper->ifa_name) ||
		    !is_ipoib(upper->ifa_name))
			continue;
		is_member = true;
		try_with_uppers(port, links, upper->ifa_name, depth - 1);
	}
	if (!is_member || find_host(links, interface, host, sizeof(host)))
		try_interface(port, links, interface);
}

/* RoCE names interfaces beside its GIDs, VLANs too; rxe and siw their parent; cards their own. */
static void find_interface(struct port *port, const struct ifaddrs *links)
{
	char pattern[PATH_MAX], name[IF_NAMESIZE + 1], number[16];
	glob_t found = {};

	snprintf(pattern, sizeof(pattern), DEVICES "/%s/{ports/%u/gid_attrs/ndevs/*,parent}",
		 port->device, port->number);
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (read_setting(name, sizeof(name), "%s", found.gl_pathv[i]))
			try_interface(port, links, name);
	}
	globfree(&found);

	for (const struct ifaddrs *link = links; link; link = link->ifa_next) {
		if (read_setting(number, sizeof(number), DEVICES "/%s/device/net/%s/dev_port",
				 port->device, link->ifa_name) &&
		    strtoul(number, NULL, 10) + 1 == port->number)
			try_with_uppers(port, links, link->ifa_name, MAX_NESTING);
	}
}

static bool read_port(struct port *port, const char *folder, const struct ifaddrs *links)
{
	char layer[32];

	*port = (struct port){};
	if (sscanf(folder, DEVICES "/%63[^/]/ports/%u", port->device, &port->number) != 2)
		return false;
	read_setting(port->state, sizeof(port->state), "%s/state", folder);
	read_setting(layer, sizeof(layer), "%s/link_layer", folder);
	port->infiniband = !strcmp(layer, "InfiniBand");
	find_interface(port, links);
	return true;
}

/* The Ethernet interface that is nearest to being useful; a real card before a bridge. */
static const char *pick_ethernet(const struct ifaddrs *links)
{
	const char *best = NULL;
	char text[PATH_MAX];
	int best_score = -1;

	for (const struct ifaddrs *link = links; link; link = link->ifa_next) {
		const struct sockaddr_ll *layer = (const struct sockaddr_ll *)link->ifa_addr;
		int score;

		if (!layer || layer->sll_family != AF_PACKET || layer->sll_hatype != ARPHRD_ETHER)
			continue;
		score = 4 * find_host(links, link->ifa_name, text, sizeof(text));
		score += link->ifa_flags & IFF_RUNNING ? 2 : 0;
		snprintf(text, sizeof(text), "/sys/class/net/%s/device", link->ifa_name);
		score += !access(text, F_OK);
		if (score > best_score) {
			best = link->ifa_name;
			best_score = score;
		}
	}
	return best;
}

static void suggest_rxe(const struct ifaddrs *links)
{
	const char *interface = pick_ethernet(links);
	unsigned int number = 0;
	char path[64];

	if (!interface) {
		check_advice("Nor is there an Ethernet interface. To make one:");
		check_root_command("ip link add kxs0 up type dummy");
		check_root_command("ip address add 192.0.2.1/24 dev kxs0");
		interface = "kxs0";
	}
	do {
		snprintf(path, sizeof(path), DEVICES "/rxe%u", number++);
	} while (!access(path, F_OK));
	check_advice("Any Ethernet interface can do RDMA in software:");
	check_root_command("modprobe rdma_rxe");
	check_root_command("rdma link add %s type rxe netdev %s", basename(path),
			   shell_word(interface));
}

static void explain_elsewhere(const struct port *port, const struct ifaddrs *links)
{
	check_failed("port", "%s/%u has no network interface here", shell_word(port->device),
		     port->number);
	if (port->infiniband) {
		check_advice("kxs finds its peers by IP address, so InfiniBand needs IPoIB:");
		check_root_command("modprobe ib_ipoib");
		return;
	}
	check_advice("It is loopback, or in another network namespace. rxe works inside a");
	check_advice("namespace only on recent kernels; a container can use --network host.");
	suggest_rxe(links);
}

static void explain_down(const struct port *port, const struct ifaddrs *links)
{
	const char *state = strchr(port->state, ' ');

	if (!(find_link(links, port->interface)->ifa_flags & IFF_UP)) {
		check_failed("port", "%s/%u is down with its interface", shell_word(port->device),
			     port->number);
		check_root_command("ip link set %s up", shell_word(port->interface));
		return;
	}
	check_failed("port", "%s/%u is%s", shell_word(port->device), port->number,
		     state ?: " not active");
	if (port->infiniband && !strstr(port->state, "DOWN")) {
		check_advice("The fabric needs a subnet manager, on any one host:");
		check_root_command("apt install opensm");
	} else {
		check_advice("%s has no link: look at the cable and the switch.",
			     shell_word(port->interface));
	}
}

static void explain_port(const struct port *port, const struct ifaddrs *links)
{
	check_passed("device", "%s", shell_word(port->device));
	if (port->fitness == PORT_ELSEWHERE) {
		explain_elsewhere(port, links);
		return;
	}
	if (port->fitness == PORT_DOWN) {
		explain_down(port, links);
		return;
	}
	check_passed("port", "%s/%u is active on %s", shell_word(port->device), port->number,
		     shell_word(port->interface));
	if (port->fitness == PORT_READY) {
		check_passed("address", "%s", port->host);
		return;
	}
	check_failed("address", "%s has no IP address", shell_word(port->interface));
	check_advice("Give it one of your network's, in place of this example:");
	check_root_command("ip address add 192.0.2.1/24 dev %s", shell_word(port->interface));
}

/* One good port is enough, so it speaks of the best. */
bool check_fabric(char *host, size_t size)
{
	struct port best = {}, port;
	struct ifaddrs *links;
	glob_t found = {};

	if (getifaddrs(&links)) {
		check_failed("address", "cannot list the network interfaces: %m");
		return false;
	}
	glob(DEVICES "/*/ports/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (read_port(&port, found.gl_pathv[i], links) &&
		    (!*best.device || port.fitness > best.fitness))
			best = port;
	}
	globfree(&found);

	if (*best.device) {
		explain_port(&best, links);
	} else {
		check_failed("device", "there is no RDMA device");
		suggest_rxe(links);
	}
	freeifaddrs(links);
	snprintf(host, size, "%s", best.host);
	return best.fitness == PORT_READY;
}
