#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Streams numpy frames with no copy: kxsrun --zero-copy python3 frames.py rdma://ADDRESS:PORT"""
import json
import multiprocessing
import sys

import numpy
import zmq

FRAMES = 4


def camera(endpoint: str) -> None:
    # Two buffers of 2 MiB, so that one is filled while the other crosses.
    buffers = [numpy.empty((1024, 1024), numpy.uint16) for _ in range(2)]
    trackers = [zmq.MessageTracker() for _ in buffers]
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(endpoint)
        for number in range(FRAMES):
            turn = number % len(buffers)
            frame = buffers[turn]
            # A buffer is lent until its tracker is done.
            trackers[turn].wait()
            frame.fill(number)
            socket.send_json({"dtype": frame.dtype.str, "shape": frame.shape}, zmq.SNDMORE)
            trackers[turn] = socket.send(frame, copy=False, track=True)


def viewer(endpoint: str) -> None:
    with zmq.Context() as context, context.socket(zmq.PULL) as socket:
        socket.bind(endpoint)
        for _ in range(FRAMES):
            header = json.loads(socket.recv())
            # The array lies in the memory that the RDMA device wrote.
            frame = numpy.frombuffer(socket.recv(copy=False).buffer, header["dtype"])
            frame = frame.reshape(header["shape"])
            print(f"{frame.shape} from {frame.min()} to {frame.max()}")


if __name__ == "__main__":
    sender = multiprocessing.Process(target=camera, args=(sys.argv[1],), daemon=True)
    sender.start()
    viewer(sys.argv[1])
    sender.join()
    sys.exit(sender.exitcode)
