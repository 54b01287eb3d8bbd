#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Usage: arrays.py ENDPOINT SIZE COUNT. Counts what kxs copies of a stream of numpy arrays."""
import os
import sys
from pathlib import Path

import numpy
import zmq


def copied_bytes() -> int:
    return int(Path("/sys/class/misc/kxs/copied_bytes").read_text())


def send(endpoint: str, size: int, count: int) -> None:
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(endpoint)
        array = numpy.ones(size // 8, numpy.uint64)
        for number in range(count):
            array[0] = array[-1] = number
            socket.send(array, copy=False, track=True).wait()


def receive(endpoint: str, size: int, count: int) -> None:
    with zmq.Context() as context, context.socket(zmq.PULL) as socket:
        socket.bind(endpoint)
        for number in range(count):
            array = numpy.frombuffer(socket.recv(copy=False).buffer, numpy.uint64)
            if (array.nbytes, array[0], array[-1]) != (size, number, number):
                sys.exit(f"array {number} is not the one that was sent")


def main(endpoint: str, size: str, count: str) -> int:
    before = copied_bytes()
    if not os.fork():
        send(endpoint, int(size), int(count))
        return 0
    receive(endpoint, int(size), int(count))
    print(f"copied_bytes={(copied_bytes() - before) / int(count):.4f}")
    return os.waitstatus_to_exitcode(os.wait()[1])


sys.exit(main(*sys.argv[1:]))
