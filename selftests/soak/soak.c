// SPDX-License-Identifier: MIT
/* Usage, in both of two guests: soak SECONDS SEED. Injects the faults, and watches memory. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <xs/xs.h>

#include "check.h"
#include "guest.h"
#include "streams/streams.h"

enum { ENDS = 2 * STREAMS, GROWTH_KIB = 4096, SETTLE_MS = 15000 };

/* The receivers, then the senders. */
static struct end *ends;

static void brief_while(void)
{
	sleep_ms(200 + random() % 2000);
}

static void kill_a_process(void)
{
	struct end *end = &ends[random() % ENDS];

	kill_child(end->pid);
	start_end(end);
}

static void stop_a_process(void)
{
	pid_t pid = ends[random() % ENDS].pid;

	CHECK_EQ(kill(pid, SIGSTOP), 0);
	brief_while();
	CHECK_EQ(kill(pid, SIGCONT), 0);
}

static void drop_a_peer(void)
{
	ends[random() % STREAMS].drop_peer = true;
}

static void outage(const char *start, const char *repair)
{
	shell("%s", start);
	brief_while();
	shell("%s", repair);
}

/* rxe fails its management queue pair with the interface, so the device has to be made anew. */
static void flap_the_link(void)
{
	outage("ip link set $KXS_TEST_NETDEV down",
	       "ip link set $KXS_TEST_NETDEV up && " DELETE_DEVICE " && " ADD_DEVICE);
}

static void cut_the_path(void)
{
	outage(NETEM("loss 100%"), NETEM(""));
}

static void mistreat_packets(void)
{
	outage(NETEM("loss 3% duplicate 3% delay 2ms 2ms"), NETEM(""));
}

static void remove_the_device(void)
{
	outage(DELETE_DEVICE, ADD_DEVICE);
}

static void cut_the_second_rail(void)
{
	outage(NETEM_2("loss 100%"), NETEM_2(""));
}

static void remove_the_second_device(void)
{
	outage(DELETE_DEVICE_2, ADD_DEVICE_2);
}

static void (* const faults[])(void) = {
	kill_a_process, stop_a_process, drop_a_peer, flap_the_link, cut_the_path,
	mistreat_packets, remove_the_device, cut_the_second_rail, remove_the_second_device,
};

enum { FAULTS = sizeof(faults) / sizeof(*faults) };

/* Each run of FAULTS faults has every kind once, in a random order. */
static void next_fault(int count)
{
	static int order[FAULTS];
	int at = count % FAULTS;

	for (int i = 0; !at && i < FAULTS; i++) {
		int other = random() % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	faults[order[at]]();
}

/* The kernel's memory that nothing can reclaim. Providers' queues are in vmalloc space. */
static long kernel_kib(void)
{
	FILE *meminfo = fopen("/proc/meminfo", "re");
	long sum = 0, kib;
	char line[128];

	CHECK(meminfo);
	while (fgets(line, sizeof(line), meminfo))
		if (sscanf(line, "SUnreclaim: %ld", &kib) == 1 ||
		    sscanf(line, "VmallocUsed: %ld", &kib) == 1)
			sum += kib;
	fclose(meminfo);
	return sum;
}

static long module_kib(void)
{
	return (module_counter("message_bytes") + module_counter("connection_bytes") +
		module_counter("socket_bytes")) / 1024;
}

static void check_all_alive(void)
{
	if (waitpid(-1, NULL, WNOHANG))
		die("a stream's process has failed");
}

static void set_resting(bool rests)
{
	for (int i = 0; i < ENDS; i++)
		ends[i].rests = rests;
}

static void watch_for(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end; sleep_ms(250))
		check_all_alive();
}

static void run_faults(long ms, int *count)
{
	for (long end = now_ms() + ms; now_ms() < end; watch_for(3000))
		next_fault((*count)++);
}

/* With the faults over, every stream must flow again by itself. */
static void check_recovery(int third)
{
	shell("meet-peer calm-%d", third);
	for (const struct end *end = ends; end < ends + STREAMS; end++) {
		/* Well over what its queues can still hold from before, which for REQ is one. */
		unsigned long more = end->stream->sender_type == XS_REQ ? 20 :
				     end->stream->fans_in ? 30 : 500;
		unsigned long wanted = end->messages + more;
		long deadline = now_ms() + slow(40000);

		for (; end->messages < wanted; sleep_ms(100)) {
			check_all_alive();
			if (now_ms() < deadline)
				continue;
			shell("kxsstat; rdma resource show qp; rdma resource show cm_id");
			die("%s has not resumed: %lu messages, not %lu", end->stream->name,
			    end->messages, wanted);
		}
		printf("%s: %lu messages on %u connections, resumed %u times\n", end->stream->name,
		       end->messages, end->connections, end->resumes);
	}
	shell("meet-peer flowing-%d", third);
}

/*
 * Under faults, the level moves by many MiB with the queues and with the connections that happen
 * to be up. With all connected and all senders resting, only a leak can raise it.
 */
static long memory_at_rest(int third)
{
	long lowest = LONG_MAX;

	set_resting(true);
	watch_for(SETTLE_MS);
	for (int i = 0; i < 20; i++) {
		long kib = kernel_kib() + module_kib();

		lowest = MIN(lowest, kib);
		watch_for(250);
	}
	printf("third %d: %ld KiB at rest, with %ld connections and %ld KiB in the module\n", third,
	       lowest, module_counter("connections"), module_kib());
	shell("meet-peer measured-%d", third);
	check_all_alive();
	set_resting(false);
	return lowest;
}

int main(int argc, char **argv)
{
	long third_ms, kib[3];
	int count = 0;

	CHECK_EQ(argc, 3);
	third_ms = atol(argv[1]) * 1000 / 3;
	CHECK(third_ms > 0);
	srandom(2 * atoi(argv[2]) + !on_guest_a());
	setlinebuf(stdout);
	shell("second-rail && %s && %s", NETEM(""), NETEM_2(""));
	ends = mmap(NULL, ENDS * sizeof(*ends), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		    -1, 0);
	CHECK(ends != MAP_FAILED);
	for (int i = 0; i < ENDS; i++) {
		ends[i].stream = &streams[i % STREAMS];
		ends[i].sends = i >= STREAMS;
		start_end(&ends[i]);
	}

	for (int third = 1; third <= 3; third++) {
		run_faults(third_ms, &count);
		check_recovery(third);
		kib[third - 1] = memory_at_rest(third);
	}
	for (int i = 0; i < ENDS; i++)
		kill_child(ends[i].pid);
	printf("%d faults\n", count);
	/* The first third warms the caches up. */
	CHECK(kib[2] <= kib[1] + GROWTH_KIB);
	return 0;
}
