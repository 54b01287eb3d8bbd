# SPDX-License-Identifier: MIT
"""Usage: two_ways.py ADDRESS PORT. Stays connected to itself, there and on loopback."""
import signal
import sys

import zmq

context = zmq.Context()
pull, push = context.socket(zmq.PULL), context.socket(zmq.PUSH)
pull.bind(f"tcp://*:{sys.argv[2]}")
for host in (sys.argv[1], "127.0.0.1"):
    push.connect(f"tcp://{host}:{sys.argv[2]}")
for _ in range(2):
    push.send(b"")
for _ in range(2):
    pull.recv()
print("connected", flush=True)
signal.pause()
