# SPDX-License-Identifier: MIT
"""What is measured, and the targets."""
import math
from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
PLOT_SIZES = (64, KIB, 8 * KIB, 64 * KIB, MIB)
BUSY_POLL_US = 500


def size_text(size, suffixes=(" B", " KiB", " MiB")):
    power = 2 if size >= MIB else 1 if size >= KIB else 0
    return f"{size // KIB ** power}{suffixes[power]}"


class Run(NamedTuple):
    """One measurement. The options are the workload's, or kxsbench's."""
    program: str
    transport: str
    work: str
    size: int = 64
    options: str = ""
    tag: str = ""
    messages: int = 0

    @property
    def provider(self):
        return "siw" if self.transport == "siw" else "rxe"

    @property
    def row(self):
        words = (self.transport, self.work, size_text(self.size, ("", "k", "m")), self.tag)
        return "-".join(filter(None, words))

    @property
    def name(self):
        return f"{self.program}-{self.row}"

    @property
    def peer(self):
        """What to call it in a table or a legend."""
        names = {"verbs": "raw verbs", "rsockets": "rsockets", "ucx": "UCX"}
        return names.get(self.program, f"{self.program} {self.transport}")

    @property
    def is_workload(self):
        """The others are measured by their own tools."""
        return self.program in ("kxs", "libzmq", "drop-in", "pyzmq", "pyzmq-drop-in")

    @property
    def count(self):
        """Enough messages for some 200 million instructions, which span 50 timer ticks."""
        if self.messages:
            return self.messages
        if self.work in ("roundtrip", "tpcall"):
            return 2000
        if self.tag == "x16":
            return 6000
        if self.program.startswith("pyzmq"):
            return 20000
        overhead = 1500 if self.is_workload else 20000
        return max(1, 220_000_000 // (overhead + 4 * self.size))


class Target(NamedTuple):
    """@run's figure under @key may be at most @limit times that of @beside."""
    title: str
    run: Run
    beside: Run
    limit: float
    key: str = "cost"


def speed_targets():
    def against(run, title, *peers):
        for program, limit in peers:
            on_rdma = run.transport in ("rdma", "siw")
            transport = "tcp" if program == "libzmq" and on_rdma else run.transport
            yield Target(f"{run.transport}, {size_text(run.size)} {title}", run,
                         run._replace(program=program, transport=transport), limit)

    stream = Run("kxs", "rdma", "stream")
    roundtrip = Run("kxs", "rdma", "roundtrip")
    rivals = (("rsockets", 1.0), ("ucx", 1.0))
    yield from against(stream, "stream", ("verbs", 0.1), ("libzmq", 0.24), *rivals)
    yield from against(roundtrip, "round trip", ("verbs", 0.87), *rivals)
    yield from against(stream._replace(size=64 * KIB), "stream", ("verbs", 1.05), *rivals)
    yield from against(stream._replace(size=MIB), "stream", ("verbs", 1.03), *rivals)
    yield Target("rdma, 64 B to one subscriber", Run("kxs", "rdma", "publish"), stream, 1.3)
    yield from against(Run("kxs", "rdma", "publish", 64, "-s 16", "x16"), "to 16 subscribers",
                       ("libzmq", 0.6))
    yield Target("rdma, 64 B `tpcall`", Run("kxs", "rdma", "tpcall"), roundtrip, 1.25)
    yield Target(f"rdma, 64 B round trip, busy polling for {BUSY_POLL_US} µs",
                 roundtrip._replace(options=f"-b {BUSY_POLL_US}", tag="polling"), roundtrip, 1.1)
    for title, run in (("64 B stream", stream), ("64 B round trip", roundtrip),
                       ("1 MiB stream", stream._replace(size=MIB))):
        yield Target(f"rdma, {title}, with a session",
                     run._replace(options="-r 30000", tag="session"), run, 1.05)
    yield from against(Run("kxs", "siw", "stream", 64 * KIB), "stream", ("verbs", 1.2))
    yield from against(Run("kxs", "siw", "stream", MIB), "stream", ("verbs", 1.15))
    for run, title, limit in ((stream, "stream", 0.15), (roundtrip, "round trip", 0.75),
                              (Run("kxs", "siw", "stream", MIB), "stream", 0.7)):
        yield from against(run._replace(options="-k", tag="keys"), f"{title}, with keys",
                           ("libzmq", limit))
    for transport, limit in (("inproc", 0.8), ("tcp", 1.0)):
        for work, title, size in (("stream", "stream", 64), ("roundtrip", "round trip", 64),
                                  ("stream", "stream", 64 * KIB)):
            yield from against(Run("kxs", transport, work, size), title, ("libzmq", limit))
    for work, title, size, limit in (("stream", "stream", 64, 1.0),
                                     ("roundtrip", "round trip", 64, 0.3),
                                     ("stream", "stream", 64 * KIB, 1.0),
                                     ("stream", "stream", MIB, 0.3)):
        yield from against(Run("kxs", "ipc", work, size), title, ("libzmq", limit))


def drop_in_targets():
    """One binary, on kxs's libzmq and on the real one."""
    for transport in ("rdma", "inproc", "tcp", "ipc"):
        for work, title in (("stream", "stream"), ("roundtrip", "round trip")):
            run = Run("drop-in", transport, work)
            title = f"{transport}, 64 B {title}, drop-in"
            yield Target(title, run, run._replace(program="kxs"), 1.1)
            if transport in ("tcp", "ipc"):
                yield Target(title, run, run._replace(program="libzmq"), 1.0)
    for transport in ("rdma", "tcp"):
        yield Target(f"{transport}, 64 B stream, pyzmq on the drop-in",
                     Run("pyzmq-drop-in", transport, "stream"), Run("pyzmq", "tcp", "stream"), 1.0)


def with_idle_peers(work, peers):
    return Run("kxs", "rdma", work, 64, f"-i {peers}", f"peers{peers}")


def with_topics(topics):
    return Run("kxs", "rdma", "publish", 64, f"-t {topics}", f"topics{topics}")


def large(mib):
    return Run("kxs", "rdma", "stream", mib * MIB, "-m")


PEER_COUNTS = (200, 2000)
PEER_MEMORY_LIMIT = 64 * KIB

# "Flat" is read as the 1.2 that peers are allowed, and "linear" as that on top of ten times.
FLAT = 1.2
LINEAR = 10 * FLAT


def growth_targets():
    for work, title in (("stream", "Stream from"), ("publish", "Publishing to"),
                        ("roundtrip", "Round trip with")):
        for peers in PEER_COUNTS:
            yield Target(f"{title} one peer: {peers:,} idle peers, and none",
                         with_idle_peers(work, peers), Run("kxs", "rdma", work), FLAT)
    few, many = (with_idle_peers("roundtrip", peers) for peers in PEER_COUNTS)
    yield Target("Connecting, for each peer: 2,000 peers, and 200", many, few, FLAT, "connect")
    yield Target("Publishing: 100,000 subscriptions, and 10,000", with_topics(100_000),
                 with_topics(10_000), FLAT)
    yield Target("One message: 100 MiB, and 10 MiB", large(100), large(10), LINEAR)
    yield Target("Its peak memory, in MiB", large(100), large(10), LINEAR, "peak_memory")
    for title, transport, work, few_count in (
            ("Subscribers that share 50 topics come and go", "rdma", "share", 100),
            ("They all reconnect", "rdma", "reconnect", 100),
            ("Closing unreachable dials", "rdma", "dials", 200),
            ("Listing peers", "inproc", "peers", 400),
            ("Listing endpoints", "inproc", "endpoints", 400),
            ("inproc:// binds, each with a dialler", "inproc", "binds", 400)):
        few, many = (Run("stress", transport, work, 64, str(n), f"n{n}")
                     for n in (few_count, 10 * few_count))
        yield Target(f"{title}: {10 * few_count:,}, and {few_count}", many, few, LINEAR)


# In instructions, with bottom halves off.
HOLD_LIMIT = 2_000_000
HOLD_TRANSPORTS = ("rdma", "inproc")
HOLDS = {title: [Run("stress", transport, work, 64, str(count), "hold")
                 for transport in HOLD_TRANSPORTS]
         for title, work, count in (
             ("Publishing against 4,096 topics full of stars", "stars", 20),
             ("Filtering a backlog against them", "filter", 20),
             ("Sending, reporting and freeing 262,144 subscriptions", "topics", 262144),
             ("2,048 nested topics of 16 subscribers", "nested", 16),
             ("Publishing to 2,000 subscribers, and closing", "fanout", 2000),
             ("Discarding a message of 256 MiB", "large", 256),
             ("Discarding messages of 65,536 parts", "parts", 8),
             ("Discarding 300,000 empty messages", "empty", 300000))}
HOLD_RUNS = [run for runs in HOLDS.values() for run in runs]

# Of a large message, by both ends together.
COPIES_LIMIT = 2.05
DATA_PATH = {f"{transport}, {size_text(size)} {title}": Run("kxs", transport, work, size)
             for transport, work, title, size in (
                 ("rdma", "stream", "stream", 64), ("rdma", "roundtrip", "round trip", 64),
                 ("rdma", "stream", "stream", 64 * KIB), ("rdma", "stream", "stream", MIB),
                 ("siw", "stream", "stream", 64 * KIB), ("siw", "stream", "stream", MIB),
                 ("ipc", "stream", "stream", MIB))}

ZERO_COPY_SIZES = (MIB, 64 * MIB)
# Of the payload. The other two are ratios.
COPIED_LIMIT = 0.01
ZERO_COPY_COST_LIMIT = 1.15
OWN_COST_LIMIT = 0.25


def large_stream(transport, work, size, zero_copy=True):
    """Short queues reach their steady state within the warm-up."""
    # ib_send_bw takes no fewer than 5. The proxy and numpy have their copies counted, not timed.
    few, mib = (2, 16) if work in ("proxy", "numpy") else (5, 128)
    messages = max(few, (1024 if transport == "inproc" else mib) * MIB // size)
    return Run("kxs", transport, work, size, "-w 2 -z" if zero_copy else "-w 2",
               "zero" if zero_copy else "copy", messages)


def copied_targets():
    for work, title in (("alloc", "`kxs_msg_alloc`, 64 KiB of memlock"),
                        ("proxy", "the same through a proxy"), ("lend", "lent pages, from C"),
                        ("numpy", "lent pages, from numpy")):
        for size in ZERO_COPY_SIZES:
            run = large_stream("siw", work, size)
            yield Target(f"siw, {size_text(size)}, {title}", run, run, COPIED_LIMIT, "copied_bytes")
    for size in ZERO_COPY_SIZES:
        run = large_stream("rdma", "alloc", size)
        yield Target(f"rdma, {size_text(size)}, `kxs_msg_alloc`, 64 KiB of memlock", run, run,
                     COPIED_LIMIT, "copied_bytes")


def zero_copy_targets():
    for size in ZERO_COPY_SIZES:
        for transport, work, title in (("rdma", "alloc", "`kxs_msg_alloc`"),
                                       ("siw", "alloc", "`kxs_msg_alloc`"),
                                       ("siw", "lend", "lent pages")):
            run = large_stream(transport, work, size)
            yield Target(f"{transport}, {size_text(size)}, {title}", run,
                         run._replace(program="verbs", work="stream", options=""),
                         ZERO_COPY_COST_LIMIT)
    for size in ZERO_COPY_SIZES:
        run = large_stream("inproc", "lend", size)
        yield Target(f"inproc, {size_text(size)}, lent pages", run,
                     run._replace(program="libzmq", options="-w 2"), math.inf)


def own_cost_targets():
    for size in ZERO_COPY_SIZES:
        yield Target(f"siw, {size_text(size)}", large_stream("siw", "alloc", size),
                     large_stream("siw", "stream", size, False), OWN_COST_LIMIT)


def sampled(run):
    """The same run under perf, which guest-measure knows by its name. Few samples fall in kxs."""
    return run._replace(tag=f"{run.tag}-sampled", messages=max(run.messages, 512 * MIB // run.size))


COPIED = list(copied_targets())
ZERO_COPY = list(zero_copy_targets())
OWN_COST = list(own_cost_targets())
SPEED = list(speed_targets())
DROP_IN = list(drop_in_targets())
GROWTH = list(growth_targets())

PLOT_LINES = [[Run(program, transport, "stream", size) for size in PLOT_SIZES]
              for program, transport in (("kxs", "rdma"), ("verbs", "rdma"), ("rsockets", "rdma"),
                                         ("ucx", "rdma"), ("kxs", "tcp"), ("libzmq", "tcp"))]

POLLING = [Run("kxsbench", "rdma", "roundtrip", 64, f"--busy-poll {us}", f"poll{us}")
           for us in (0, BUSY_POLL_US)]
