# SPDX-License-Identifier: MIT
"""What the module tells, as Python's own values."""
import enum
import math
from dataclasses import dataclass, field

from . import _native


class EventType(enum.Enum):
    LISTENING = 1
    CONNECTED = 2
    REFUSED = 3
    DISCONNECTED = 4
    RETRYING = 5
    SUBSCRIBED = 6
    UNSUBSCRIBED = 7
    REQUEST = 8
    GAP = 9
    NO_SESSION = 10
    SUSPENDED = 11
    RESUMED = 12
    STANDBY_UP = 13
    STANDBY_DOWN = 14


@dataclass(frozen=True)
class Reason:
    """Why a connection was refused, failed or ended. str() gives it as one safe line."""
    cause: str  # such as "application" or "bad-token"; these names never change
    remote: bool  # the peer decided, and said so
    words: bytes  # the deciding side's own, and so not to be trusted
    code: int
    retry_after: float | None  # in seconds; math.inf for never, and None for no advice
    text: str
    unproven: bool = False  # it came before the peer had proved its key, so it may be forged

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Event:
    """Something that happened to a connection. str() gives it as one safe line."""
    type: EventType
    time: float
    endpoint: str
    peer: int  # the connection's number; 0 for none
    address: str
    identity: bytes
    data: bytes = field(repr=False)  # a request's token, or the start of a subscription's topic
    reason: Reason | None
    lost: int  # events that found no room before this one
    text: str
    in_doubt: int  # for DISCONNECTED: messages that are not known to have reached the peer
    unread: int  # and those that did, but that it never read
    missed: int  # for GAP: messages that the publisher dropped
    position: int  # and how many of this connection's came before them
    key: str | None = None  # the public key that the peer has proved, in Z85

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Counters:
    """Messages, over the socket's whole life; and its peers now."""
    sent: int
    received: int
    dropped: int
    in_doubt: int  # of those sent: their connection ended before they were known to have arrived
    queued_to_send: int
    queued_to_receive: int
    peers: int
    refused: int
    missed: int  # that its publishers say they dropped for it


@dataclass(frozen=True)
class Peer:
    number: int
    address: str
    identity: bytes
    on_rdma: bool
    has_session: bool
    key: str | None = None  # the public key that it has proved, in Z85


def key_from(raw: object) -> str | None:
    return _native.text_of("kxs_key_text", raw) or None


def reason_from(raw: _native.Reason) -> Reason:
    retry = math.inf if raw.retry_ms == _native.RETRY_NEVER else raw.retry_ms / 1000 or None
    return Reason(_native.library().kxs_cause_name(raw.cause).decode(),
                  bool(raw.flags & _native.REASON_REMOTE), bytes(raw.data[:raw.data_len]),
                  raw.code, retry, _native.text_of("kxs_reason_text", raw),
                  bool(raw.flags & _native.REASON_UNPROVEN))


def event_from(raw: _native.Event) -> Event:
    return Event(EventType(raw.type), raw.time_ns / 1e9, raw.text.decode(errors="surrogateescape"),
                 raw.peer, _native.text_of("kxs_addr_text", raw.addr),
                 bytes(raw.identity[:raw.identity_len]), bytes(raw.data[:raw.data_len]),
                 reason_from(raw.reason) if raw.reason.cause else None, raw.lost,
                 _native.text_of("kxs_event_text", raw), raw.in_doubt, raw.unread, raw.missed,
                 raw.position, key_from(raw.key))


def counters_from(raw: _native.SocketInfo) -> Counters:
    traffic = raw.traffic
    return Counters(traffic.sent, traffic.received, traffic.dropped, raw.in_doubt,
                    traffic.tx_queued, traffic.rx_queued, raw.peers, raw.refused, raw.missed)


def peer_from(raw: _native.PeerInfo) -> Peer:
    return Peer(raw.id, _native.text_of("kxs_addr_text", raw.addr),
                bytes(raw.identity[:raw.identity_len]), bool(raw.on_rdma), bool(raw.session),
                key_from(raw.key))
