# SPDX-License-Identifier: MIT
"""Usage: module.py ENDPOINT... Checks the module kxs on each, and its records against the uapi."""
import ctypes
import re
import sys
from pathlib import Path

import kxs
import zmq
from kxs import _native

PATIENCE = 30
context = zmq.Context()
context.linger = 0


def raises(kind, call, *arguments):
    try:
        call(*arguments)
    except kind:
        return True
    return False


def await_event(socket, wanted):
    while (event := kxs.next_event(socket, PATIENCE)) and event.type is not wanted:
        pass
    assert event, wanted
    return event


def dial(server, token="secret"):
    client = context.socket(zmq.PUSH)
    kxs.keep_events(client)
    kxs.set_token(client, token)
    client.connect(server.last_endpoint.decode())
    return client


def check_layouts():
    facts = (Path(__file__).parents[2] / "unit/abi/uapi.txt").read_text()
    for name in ("Addr", "Reason", "Refusal", "Event", "Traffic", "SocketInfo", "PeerInfo"):
        record = getattr(_native, name)
        struct = "struct kxs" + re.sub("([A-Z])", r"_\1", name).lower()
        assert f"sizeof({struct}) == {ctypes.sizeof(record)}\n" in facts, name
        for field, _ in record._fields_:
            assert f"offsetof({struct}, {field}) == {getattr(record, field).offset}\n" in facts


def check_refusals(server):
    with dial(server, "guess") as client:
        assert await_event(client, kxs.EventType.REFUSED).reason.cause == "bad-token"
        assert raises(ConnectionRefusedError, kxs.wait_peer, client, PATIENCE)
    kxs.refuse_all(server, "closed\x1b", code=503)
    with dial(server) as client:
        reason = await_event(client, kxs.EventType.REFUSED).reason
        assert (reason.words, reason.code, reason.remote) == (b"closed\x1b", 503, True)
        assert reason.retry_after == kxs.NEVER and '"closed\\x1b"' in str(reason)
    kxs.refuse_all(server, None)
    assert raises(ValueError, kxs.refuse_all, server, "x" * 129)
    assert raises(ValueError, kxs.require_token, server, "")
    assert raises(OSError, kxs.allow, server, "nonsense")


def check_traffic(server, on_rdma):
    kxs.drain(server, 0.25)
    with dial(server) as client:
        client.send(b"hello")
        assert await_event(client, kxs.EventType.REFUSED).reason.retry_after == 0.25
        assert raises(TimeoutError, kxs.flush, client, 0.01)
        kxs.drain(server, 0)
        kxs.flush(client, PATIENCE)
        assert server.recv() == b"hello"
        counters = kxs.counters(client)
        assert (counters.sent, counters.dropped, counters.in_doubt, counters.peers) == (1, 0, 0, 1)
        (peer,) = kxs.peers(server)
        assert (peer.number, peer.on_rdma) == (kxs.last_peer(server), on_rdma)
        kxs.drop_peer(server, peer.number, "enough")
        assert await_event(client, kxs.EventType.DISCONNECTED).reason.words == b"enough"


check_layouts()
for endpoint in sys.argv[1:]:
    with context.socket(zmq.PULL) as pull:
        kxs.keep_events(pull)
        assert kxs.next_event(pull, 0.01) is None
        kxs.require_token(pull, "secret")
        kxs.limit_peers(pull, 4)
        pull.bind(endpoint)
        check_refusals(pull)
        check_traffic(pull, endpoint.startswith("rdma"))
