# SPDX-License-Identifier: MIT
"""What kxs adds to a pyzmq socket: events with reasons, admission, keys, flush and counters.

The program must run under kxsrun. Times are in seconds, and a timeout of None waits for ever.
A failure is an OSError. Like the socket itself, each call is for one thread at a time.
"""
import ctypes
import errno
import math
import os
import select
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from . import _native, _records
from ._records import Counters, Event, EventType, Peer, Reason

__all__ = [
    "NEVER", "Counters", "Event", "EventType", "Peer", "Reason", "accept", "allow", "allow_keys",
    "ask", "counters", "drain", "drop_peer", "flush", "keep_events", "last_key", "last_peer",
    "limit_peers", "next_event", "peers", "quiesce", "refuse", "refuse_all", "report_gaps",
    "require_token", "reroute", "set_keys", "set_session", "set_token", "set_zero_copy",
    "wait_event", "wait_peer",
]

NEVER = math.inf
"""As retry_after: the peer should not try again."""

_INT_MAX = 2**31 - 1
_CONNECTED = 2


class _Socket(Protocol):
    @property
    def underlying(self) -> int: ...


def _call(name: str, socket: _Socket, *arguments: object) -> int:
    return _native.call(name, ctypes.c_void_p(socket.underlying), *arguments)


def _set(socket: _Socket, option: int, value: bytes) -> None:
    _call("zmq_setsockopt", socket, option, value, ctypes.c_size_t(len(value)))


def _set_int(socket: _Socket, option: int, value: int) -> None:
    if not 0 <= value <= _INT_MAX:
        raise ValueError(f"{value} is out of range")
    _set(socket, option, bytes(ctypes.c_int(value)))


def _bytes(value: bytes | str, what: str, most: int) -> bytes:
    data = value.encode() if isinstance(value, str) else bytes(memoryview(value))
    if len(data) > most:
        raise ValueError(f"{what} may have at most {most} bytes, not {len(data)}")
    return data


def _milliseconds(seconds: float) -> int:
    return math.ceil(min(max(seconds, 0) * 1000, _INT_MAX))


def _wait(timeout: float | None, attempt: Callable[[int], object]) -> bool:
    """False if the time runs out. The wait goes on after a signal, unless its handler raises."""
    end = math.inf if timeout is None else time.monotonic() + timeout
    while True:
        try:
            attempt(-1 if end == math.inf else _milliseconds(end - time.monotonic()))
        except InterruptedError:
            continue
        except BlockingIOError:
            return False
        return True


def _refusal(words: bytes | str, code: int, retry_after: float | None) -> _native.Refusal:
    data = _bytes(words, "a refusal's words", _native.REFUSAL_MAX)
    retry_ms = _native.RETRY_NEVER if retry_after == NEVER else _milliseconds(retry_after or 0)
    refusal = _native.Refusal(code, retry_ms, len(data))
    refusal.data[:len(data)] = data
    return refusal


def _key(key: bytes | str) -> bytes:
    """From Z85, as kxskey and pyzmq write it; or from its 32 bytes."""
    if isinstance(key, bytes) and len(key) == _native.KEY_BYTES:
        return key
    text, raw = key.encode() if isinstance(key, str) else bytes(memoryview(key)), _native.Key()
    _native.call("kxs_key_parse", text, ctypes.c_size_t(len(text)), raw)
    return bytes(raw)


def keep_events(socket: _Socket, count: int = 256) -> None:
    """Keeps up to this many unread events. Call it before binding or connecting."""
    _set_int(socket, _native.EVENT_QUEUE, count)


def next_event(socket: _Socket, timeout: float | None = None) -> Event | None:
    """The oldest event; or None if the time runs out."""
    raw = _native.Event()
    if _wait(timeout, lambda ms: _call("kxs_next_event_sized", socket, ctypes.byref(raw),
                                       _native.size_of(raw), ms)):
        return _records.event_from(raw)
    return None


async def wait_event(socket: _Socket) -> Event:
    """next_event() for asyncio. Cancel it before closing the socket."""
    import asyncio  # here, as it is slow to load

    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    # asyncio cannot wait for POLLPRI, but it can wait for an epoll that does.
    with select.epoll() as events:
        events.register(_call("kxs_fd", socket), select.EPOLLPRI)
        loop.add_reader(events, ready.set)
        try:
            while not (event := next_event(socket, 0)):
                ready.clear()
                await ready.wait()
        finally:
            loop.remove_reader(events)
    return event


def set_token(socket: _Socket, token: bytes | str) -> None:
    """Later connects present this token. Only CURVE hides it from the network."""
    _set(socket, _native.TOKEN, _bytes(token, "a token", 32))


def require_token(socket: _Socket, token: bytes | str | None) -> None:
    """Admits only peers that present this token; for None, any."""
    if token is not None and not token:
        raise ValueError("an empty token would admit everyone: give None for that")
    _set(socket, _native.REQUIRE_TOKEN, _bytes(token or b"", "a token", 32))


def set_keys(socket: _Socket, secret_file: str | os.PathLike[str],
             server_key: bytes | str | None = None) -> str:
    """Turns CURVE on for later binds; or, with the server's public key, for later connects.

    The file holds what kxskey printed. The result is its public key, in Z85.
    """
    server = None if server_key is None else _key(server_key)
    secret, text = _native.Key(), ctypes.create_string_buffer(_native.KEY_TEXT_SIZE)
    public = ctypes.create_string_buffer(_native.KEY_TEXT_SIZE)
    try:
        with open(secret_file, "rb", buffering=0) as file:
            _native.call("kxs_key_read", file.fileno(), secret)
        _native.call("kxs_key_text", secret, text, _native.size_of(text))
        _native.call("zmq_curve_public", public, text)
        _call("zmq_setsockopt", socket, _native.CURVE_SECRETKEY, secret, _native.size_of(secret))
    finally:
        ctypes.memset(secret, 0, len(secret))
        ctypes.memset(text, 0, len(text))
    _set(socket, _native.CURVE_PUBLICKEY, public.value)
    if server is None:
        _set_int(socket, _native.CURVE_SERVER, 1)
    else:
        _set(socket, _native.CURVE_SERVERKEY, server)
    return public.value.decode()


def allow_keys(socket: _Socket, keys: Iterable[bytes | str] | None) -> None:
    """Admits only newcomers that prove one of these public keys; for None, any. For rdma://."""
    if isinstance(keys, (bytes, str)):
        raise TypeError("give a list of keys")
    joined = b"".join(_key(key) for key in keys or ())
    if keys is not None and not joined:
        raise ValueError("an empty list would admit everyone: give None for that")
    _set(socket, _native.ALLOW_KEYS, joined)


def allow(socket: _Socket, address_range: str) -> None:
    """Adds a range such as "192.0.2.0/24". Once there is one, other addresses are refused."""
    _call("kxs_allow", socket, address_range.encode())


def limit_peers(socket: _Socket, count: int) -> None:
    """Admits at most this many peers at a time; for 0, any number."""
    _set_int(socket, _native.MAX_PEERS, count)


def drain(socket: _Socket, retry_after: float) -> None:
    """Keeps its peers, and tells newcomers to come back later. 0 ends that."""
    _set_int(socket, _native.DRAIN, _milliseconds(retry_after))


def quiesce(socket: _Socket) -> None:
    """Asks its peers to send no more. After the last message, a receive fails with ENODATA."""
    _set_int(socket, _native.QUIESCE, 1)


def reroute(socket: _Socket, on: bool = True) -> None:
    """For later binds and connects: an absent peer's share goes to the connected ones."""
    _set_int(socket, _native.REROUTE, on)


def set_session(socket: _Socket, timeout: float) -> None:
    """Later connections can be resumed for this long after they break. 0 ends that."""
    _set_int(socket, _native.SESSION_TIMEOUT, _milliseconds(timeout))


def set_zero_copy(socket: _Socket, on: bool = True) -> None:
    """For later binds and connects: with copy=False, parts of 256 KiB or more are not copied."""
    _set_int(socket, _native.ZERO_COPY, on)


def report_gaps(socket: _Socket, on: bool = True) -> None:
    """A subscriber gets a GAP event whenever its publisher has dropped messages for it."""
    _set_int(socket, _native.GAP_EVENTS, on)


def refuse_all(socket: _Socket, words: bytes | str | None, code: int = 0,
               retry_after: float | None = NEVER) -> None:
    """Turns every newcomer away with these words. None ends that."""
    refusal = b"" if words is None else bytes(_refusal(words, code, retry_after))
    _set(socket, _native.REFUSE, refusal)


def ask(socket: _Socket, on: bool = True) -> None:
    """Each newcomer becomes a REQUEST event, and waits up to 3 s for accept() or refuse()."""
    _set_int(socket, _native.ASK, on)


def accept(socket: _Socket, peer: int) -> None:
    _call("kxs_accept", socket, peer)


def refuse(socket: _Socket, peer: int, words: bytes | str = b"", code: int = 0,
           retry_after: float | None = NEVER) -> None:
    _call("kxs_refuse", socket, peer, ctypes.byref(_refusal(words, code, retry_after)))


def drop_peer(socket: _Socket, peer: int, words: bytes | str = b"", code: int = 0,
              retry_after: float | None = None) -> None:
    """Ends one peer's connection, and tells it why."""
    _call("kxs_drop_peer", socket, peer, ctypes.byref(_refusal(words, code, retry_after)))


def last_peer(socket: _Socket) -> int:
    """The number of the peer that sent the part received last; or 0."""
    return _call("kxs_last_peer", socket)


def last_key(socket: _Socket) -> str | None:
    """On rdma://, the public key that the sender of the part received last has proved, in Z85."""
    raw = _native.Key()
    try:
        _call("kxs_last_key", socket, raw)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOKEY):
            raise
    return _records.key_from(raw)


def wait_peer(socket: _Socket, timeout: float | None = None) -> None:
    """Waits until a peer is connected. ConnectionRefusedError: each connect has been, for good."""
    if not _wait(timeout, lambda ms: _call("kxs_wait_peer", socket, ms)):
        raise TimeoutError("no peer has connected")


def flush(socket: _Socket, timeout: float | None = None) -> None:
    """Waits until all that was sent has arrived. ConnectionResetError: some may have been lost."""
    if not _wait(timeout, lambda ms: _call("kxs_flush", socket, ms)):
        raise TimeoutError("some messages are still on their way")


def counters(socket: _Socket) -> Counters:
    raw = _native.SocketInfo()
    _call("kxs_get_socket_sized", socket, ctypes.byref(raw), _native.size_of(raw))
    return _records.counters_from(raw)


def peers(socket: _Socket) -> list[Peer]:
    """Those that are connected now."""
    raw, found = _native.PeerInfo(), list[Peer]()
    while True:
        try:
            _call("kxs_next_peer_sized", socket, raw.id, ctypes.byref(raw), _native.size_of(raw))
        except FileNotFoundError:
            return found
        if raw.state == _CONNECTED:
            found.append(_records.peer_from(raw))
