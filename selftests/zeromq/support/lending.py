# SPDX-License-Identifier: MIT
"""Usage: kxsrun --zero-copy python3 lending.py ADDRESS. What pyzmq sees of zero copy."""
import contextlib
import os
import sys
import threading
from pathlib import Path

import kxs
import zmq

SIZE = 1 << 19
PATIENCE = 10 * int(os.environ.get("KXS_TEST_SLOWDOWN", "1"))
ANY_PORT = f"rdma://{sys.argv[1]}:*"


def counter(name: str) -> int:
    return int(Path("/sys/class/misc/kxs", name).read_text())


def joined(context: zmq.Context) -> tuple[zmq.Socket, zmq.Socket]:
    push, pull = context.socket(zmq.PUSH), context.socket(zmq.PULL)
    pull.rcvtimeo = PATIENCE * 1000
    pull.bind(ANY_PORT)
    push.connect(pull.last_endpoint)
    return push, pull


def a_tracker_is_done_once_the_part_has_crossed(context: zmq.Context) -> None:
    data = bytearray(os.urandom(SIZE))
    with context.socket(zmq.PUSH) as push, context.socket(zmq.PULL) as pull:
        push.bind(ANY_PORT)
        endpoint = push.last_endpoint
        push.unbind(endpoint)
        push.connect(endpoint)
        tracker = push.send(data, copy=False, track=True)
        with contextlib.suppress(zmq.NotDone):
            tracker.wait(0.1)
        assert not tracker.done, "nobody has listened yet"
        assert counter("lent_bytes") >= SIZE
        pull.bind(endpoint)
        tracker.wait(PATIENCE)
        sent, data[:] = bytes(data), bytes(SIZE)
        assert pull.recv() == sent


def a_proxy_copies_nothing(context: zmq.Context) -> None:
    (source, front), (back, sink) = joined(context), joined(context)
    stop, control = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
    control.bind("inproc://control")
    stop.connect("inproc://control")
    proxy = threading.Thread(target=zmq.proxy_steerable, args=(front, back, None, control),
                             daemon=True)
    proxy.start()
    parts = [b"head", os.urandom(SIZE), os.urandom(SIZE + 1), b"tail"]
    copied, fetched = counter("copied_bytes"), counter("fetched_bytes")
    source.send_multipart(parts, copy=False)
    assert [frame.bytes for frame in sink.recv_multipart(copy=False)] == parts
    assert counter("copied_bytes") - copied < SIZE // 100
    assert counter("fetched_bytes") - fetched == 4 * SIZE
    stop.send(b"TERMINATE")
    proxy.join()
    for socket in (source, front, back, sink, stop, control):
        socket.close()


def a_socket_can_choose_for_itself(context: zmq.Context) -> None:
    with context.socket(zmq.PUSH) as push:
        push.linger = 0
        push.connect("inproc://nobody")
        for on in (False, True):
            kxs.set_zero_copy(push, on)
            pins = counter("pins")
            push.send(bytes(SIZE), copy=False)
            assert counter("pins") - pins == on


for case in (a_tracker_is_done_once_the_part_has_crossed, a_proxy_copies_nothing,
             a_socket_can_choose_for_itself):
    case(zmq.Context.instance())
