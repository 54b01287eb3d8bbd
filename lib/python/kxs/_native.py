# SPDX-License-Identifier: MIT
"""The records of <xs/kxs_types.h>, and calling kxs's libzmq."""
import ctypes
import functools
from ctypes import Structure, c_char, c_int32, c_uint8, c_uint16, c_uint32, c_uint64
from typing import Any

TEXT_MAX = 4096
REFUSAL_MAX = 128
KEY_BYTES = 32
KEY_TEXT_SIZE = 41
REASON_REMOTE = 0x1
REASON_UNPROVEN = 0x2
RETRY_NEVER = 0xFFFFFFFF

CURVE_SERVER = 47
CURVE_PUBLICKEY = 48
CURVE_SECRETKEY = 49
CURVE_SERVERKEY = 50
TOKEN = 1008
REQUIRE_TOKEN = 1009
MAX_PEERS = 1010
DRAIN = 1012
REFUSE = 1013
ASK = 1014
EVENT_QUEUE = 1016
SESSION_TIMEOUT = 1035
QUIESCE = 1036
REROUTE = 1037
GAP_EVENTS = 1038
ALLOW_KEYS = 1042
ZERO_COPY = 1043

Key = c_uint8 * KEY_BYTES


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Addr(Structure):
    _fields_ = [*_fields(c_uint16, "family port"), ("scope", c_uint32), ("bytes", c_uint8 * 16)]


class Reason(Structure):
    _fields_ = [*_fields(c_uint32, "cause code retry_ms"), *_fields(c_int32, "error status"),
                *_fields(c_uint8, "flags local_type peer_type data_len"),
                ("status_text", c_char * 44), ("data", c_uint8 * 148)]


class Refusal(Structure):
    _fields_ = [*_fields(c_uint32, "code retry_ms data_len reserved"),
                ("data", c_uint8 * REFUSAL_MAX)]


class Event(Structure):
    _fields_ = [*_fields(c_uint32, "size flags"), ("timeout_ms", c_int32), ("type", c_uint32),
                ("time_ns", c_uint64), *_fields(c_uint32, "lost endpoint peer delay_ms"),
                *_fields(c_uint8, "peer_type identity_len data_len"), ("reserved", c_uint8 * 5),
                ("addr", Addr), ("reason", Reason), ("data", c_uint8 * 128),
                ("identity", c_uint8 * 256), ("text", c_char * 320),
                *_fields(c_uint32, "in_doubt unread"), *_fields(c_uint64, "missed position"),
                ("key", Key)]


class Traffic(Structure):
    _fields_ = _fields(c_uint64, "sent sent_bytes received received_bytes dropped tx_queued "
                                 "tx_queued_bytes rx_queued rx_queued_bytes")


class SocketInfo(Structure):
    _fields_ = [*_fields(c_uint32, "size flags id type pid uid closed endpoints peers refused"),
                *_fields(c_uint64, "events_lost memory"), ("traffic", Traffic),
                ("comm", c_char * 16), *_fields(c_uint64, "in_doubt unacked_bytes missed")]


class PeerInfo(Structure):
    _fields_ = [*_fields(c_uint32, "size flags id socket endpoint state subscriptions tx_credits "
                                   "rx_credits"),
                *_fields(c_uint8, "type identity_len"), ("reserved", c_uint16),
                ("credit_stalls", c_uint64), ("traffic", Traffic), ("addr", Addr),
                ("identity", c_uint8 * 256),
                *_fields(c_uint32, "on_rdma reserved2 session intake"),
                *_fields(c_uint64, "kept_bytes missed"), ("key", Key)]


@functools.cache
def library() -> ctypes.CDLL:
    """By this name the loader gives the library that pyzmq is using."""
    try:
        loaded = ctypes.CDLL("libzmq.so.5", use_errno=True)
        loaded.kxs_cause_name.restype = ctypes.c_char_p
    except (OSError, AttributeError):
        raise RuntimeError("this program is not on kxs's libzmq: start it with kxsrun") from None
    loaded.zmq_strerror.restype = ctypes.c_char_p
    loaded.kxs_last_peer.restype = c_uint32
    return loaded


def call(name: str, *arguments: object) -> int:
    result: int = getattr(library(), name)(*arguments)
    if result < 0:
        error = ctypes.get_errno()
        raise OSError(error, library().zmq_strerror(error).decode())
    return result


def size_of(record: Any) -> ctypes.c_size_t:
    return ctypes.c_size_t(ctypes.sizeof(record))


def text_of(function: str, record: Any) -> str:
    """One line of printable ASCII, whatever a peer has sent."""
    text = ctypes.create_string_buffer(TEXT_MAX)
    call(function, ctypes.byref(record), text, size_of(text))
    return text.value.decode()
