#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""An asyncio server decides on each client: kxsrun python3 admission.py rdma://ADDRESS:PORT"""
import asyncio
import sys

import kxs
import zmq
import zmq.asyncio


async def decide(server: zmq.asyncio.Socket) -> None:
    while True:
        event = await kxs.wait_event(server)
        if event.type is not kxs.EventType.REQUEST:
            continue
        if event.data == b"v2":
            kxs.accept(server, event.peer)
        else:
            kxs.refuse(server, event.peer, "please upgrade to v2", code=426)


async def visit(context: zmq.asyncio.Context, endpoint: str, version: str) -> None:
    with context.socket(zmq.REQ) as client:
        kxs.keep_events(client)
        kxs.set_token(client, version)
        client.connect(endpoint)
        while (event := await kxs.wait_event(client)).type is kxs.EventType.RETRYING:
            pass
        print(version, f"was refused: {event.reason}" if event.reason else "was admitted")


async def main(endpoint: str) -> None:
    with zmq.asyncio.Context() as context, context.socket(zmq.REP) as server:
        kxs.ask(server)
        server.bind(endpoint)
        deciding = asyncio.create_task(decide(server))
        await visit(context, endpoint, "v1")
        await visit(context, endpoint, "v2")
        deciding.cancel()


asyncio.run(main(sys.argv[1]))
