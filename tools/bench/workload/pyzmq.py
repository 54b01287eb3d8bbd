#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Usage: pyzmq.py ENDPOINT SIZE COUNT. A stream between two processes, measured as meter.c does."""
import os
import re
import sys
import time
from pathlib import Path

import zmq

WARM_UP = 2000


def busy_ns() -> int:
    sleeps = re.findall(r"_sleeptime *: (\d+)", Path("/proc/timer_list").read_text())
    return time.monotonic_ns() - sum(map(int, sleeps))


def send(endpoint: str, size: int, count: int, go: int) -> None:
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(endpoint)
        message = bytes(size)
        for batch in (WARM_UP, count):
            os.read(go, 1)
            for _ in range(batch):
                socket.send(message)


def receive(endpoint: str, size: int, count: int, go: int) -> None:
    with zmq.Context() as context, context.socket(zmq.PULL) as socket:
        socket.bind(endpoint)
        for batch in (WARM_UP, count):
            start = busy_ns()
            os.write(go, b".")
            if any(len(socket.recv()) != size for _ in range(batch)):
                sys.exit("a message has the wrong size")
        print(f"cost={(busy_ns() - start) / count:.1f}")


def main(endpoint: str, size: str, count: str) -> int:
    reader, writer = os.pipe()
    if not os.fork():
        send(endpoint, int(size), int(count), reader)
        return 0
    receive(endpoint, int(size), int(count), writer)
    return os.wait()[1]


sys.exit(main(*sys.argv[1:]))
