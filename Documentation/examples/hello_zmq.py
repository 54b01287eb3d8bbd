#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Plain pyzmq, with nothing of kxs in it: kxsrun python3 hello_zmq.py rdma://ADDRESS:PORT"""
import sys

import zmq

with zmq.Context() as context:
    server, client = context.socket(zmq.REP), context.socket(zmq.REQ)
    server.bind(sys.argv[1])
    client.connect(sys.argv[1])
    client.send(b"hello")
    request = server.recv()
    server.send(b"world")
    print(f"{request.decode()}, {client.recv().decode()}")
    client.close()
    server.close()
