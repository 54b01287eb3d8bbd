# SPDX-License-Identifier: MIT
"""Usage: keys.py ADDRESS. Checks pyzmq's authenticator, and keys in the module kxs, on rdma://."""
import subprocess
import sys
import tempfile
from pathlib import Path

import kxs
import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator

PATIENCE = 30
ANYWHERE = f"rdma://{sys.argv[1]}:*"
context = zmq.Context()
context.linger = 0
context.rcvtimeo = PATIENCE * 1000


def raised(kind, call, *arguments):
    try:
        call(*arguments)
    except kind as error:
        return str(error)
    return ""


def await_event(socket, wanted):
    while (event := kxs.next_event(socket, PATIENCE)) and event.type is not wanted:
        pass
    assert event, wanted
    return event


def with_certificate(kind, path):
    socket = context.socket(kind)
    socket.curve_publickey, socket.curve_secretkey = zmq.auth.load_certificate(path)
    return socket


def check_authenticator(folder, authenticator):
    (folder / "known").mkdir()
    _, server_file = zmq.auth.create_certificates(folder, "server")
    _, known_file = zmq.auth.create_certificates(folder / "known", "known")
    _, stranger_file = zmq.auth.create_certificates(folder, "stranger")
    server_key, known_key = (zmq.auth.load_certificate(f)[0] for f in (server_file, known_file))
    authenticator.allow(sys.argv[1])
    authenticator.configure_curve(domain="*", location=str(folder / "known"))
    with (with_certificate(zmq.PULL, server_file) as pull,
          with_certificate(zmq.PUSH, known_file) as known,
          with_certificate(zmq.PUSH, stranger_file) as stranger):
        pull.curve_server = True
        pull.bind(ANYWHERE)
        for push, message in (stranger, b"unwanted"), (known, b"hello"):
            push.curve_serverkey = server_key
            push.connect(pull.last_endpoint.decode())
            push.send(message)
        frame = pull.recv(copy=False)
        assert (frame.bytes, frame["User-Id"]) == (b"hello", known_key.decode())
        assert raised(ConnectionRefusedError, kxs.wait_peer, stranger, PATIENCE)


def dial(server, secret_file, server_key):
    client = context.socket(zmq.PUSH)
    kxs.keep_events(client)
    key = kxs.set_keys(client, secret_file, server_key)
    client.connect(server.last_endpoint.decode())
    return client, key


def check_module(folder):
    for name in "server", "client":
        (folder / name).write_bytes(subprocess.check_output("kxskey"))
    with context.socket(zmq.PULL) as pull:
        kxs.keep_events(pull)
        server_key = kxs.set_keys(pull, folder / "server")
        pull.bind(ANYWHERE)
        assert kxs.last_key(pull) is None
        client, key = dial(pull, folder / "client", server_key)
        with client:
            client.send(b"hello")
            assert pull.recv() == b"hello"
            assert await_event(pull, kxs.EventType.CONNECTED).key == kxs.last_key(pull) == key
            assert [peer.key for peer in kxs.peers(client)] == [server_key]

        kxs.allow_keys(pull, [server_key])
        for wanted, cause, unproven in ((server_key.encode(), "key-denied", False),
                                        (key, "wrong-server-key", True)):
            with dial(pull, folder / "client", wanted)[0] as client:
                reason = await_event(client, kxs.EventType.REFUSED).reason
                assert (reason.cause, reason.unproven) == (cause, unproven)
        assert raised(ValueError, kxs.allow_keys, pull, [])
        assert raised(TypeError, kxs.allow_keys, pull, key)
        assert "too short" in raised(OSError, kxs.allow_keys, pull, [key[:32]])
        assert "empty" in raised(OSError, kxs.set_keys, pull, "/dev/null")


with tempfile.TemporaryDirectory() as scratch:
    thread = ThreadAuthenticator(context)
    thread.start()
    try:
        check_authenticator(Path(scratch), thread)
    finally:
        thread.stop()
    check_module(Path(scratch))
