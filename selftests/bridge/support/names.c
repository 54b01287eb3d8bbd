// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "names.h"

#define SERVER "127.0.0.153"

/* By a new mount each time, so that a lookup never sees half a file. */
static void cover(const char *path, const char *text)
{
	char *file = text_of("/tmp/kxs-names-XXXXXX");
	int fd = mkstemp(file);

	CHECK(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) && !close(fd));
	/* A minimal system has no /etc/hosts to mount on. */
	CHECK(!mknod(path, S_IFREG | 0644, 0) || errno == EEXIST);
	CHECK(!mount(file, path, NULL, MS_BIND, NULL));
}

void set_hosts(const char *lines)
{
	cover("/etc/hosts", lines);
}

void prefer_address(const char *address)
{
	cover("/etc/gai.conf", text_of("precedence ::ffff:%s/128 100\n", address));
}

int use_private_names(bool ask_server)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(53) };
	int server;

	CHECK(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	cover("/etc/nsswitch.conf", ask_server ? "hosts: files dns\n" : "hosts: files\n");
	cover("/etc/resolv.conf", "nameserver " SERVER "\noptions timeout:30 attempts:5\n");
	cover("/etc/host.conf", "multi on\n");
	set_hosts("");
	if (!ask_server)
		return -1;

	address.sin_addr.s_addr = inet_addr(SERVER);
	server = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(server >= 0 && !bind(server, (struct sockaddr *)&address, sizeof(address)));
	return server;
}

void answer_query(int server, const char *address)
{
	/* RFC 1035: a pointer to the question's name, type A, class IN, TTL 0, four bytes. */
	static const unsigned char record[] = { 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4 };
	const in_addr_t ip = inet_addr(address);
	unsigned char message[512], *end;
	struct sockaddr_in from;
	ssize_t len;

	CHECK_EQ(poll(&(struct pollfd){ .fd = server, .events = POLLIN }, 1, PATIENCE), 1);
	len = recvfrom(server, message, sizeof(message) / 2, 0, (struct sockaddr *)&from,
		       &(socklen_t){ sizeof(from) });
	CHECK(len > 12);
	message[2] |= 0x80;	/* a response */
	message[3] = 0x80;	/* recursion is available; no error */
	message[7] = 1;		/* one answer */
	end = mempcpy(mempcpy(message + len, record, sizeof(record)), &ip, sizeof(ip));
	len = end - message;
	CHECK_EQ(sendto(server, message, len, 0, (struct sockaddr *)&from, sizeof(from)), len);
}
