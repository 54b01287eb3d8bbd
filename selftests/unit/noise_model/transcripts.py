#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Usage: transcripts.py honest|low-order SEED COUNT

Writes connections between two dissononce peers, for unit/noise_reference. A field is a 32-bit
little-endian length and its bytes. A connection is: the prologue; the initiator's static and
ephemeral secrets; the responder's; then for each message its sender (0 or 1), its plaintext and
its bytes; and an empty field. In a low-order one, the last message brings a key of low order, and
is sealed as its reader would expect if it did not refuse that.
"""
# dissononce has no type hints.
# mypy: disable-error-code=import
import random
import sys

from dissononce.cipher.chachapoly import ChaChaPolyCipher
from dissononce.dh.keypair import KeyPair
from dissononce.dh.private import PrivateKey
from dissononce.dh.x25519.public import PublicKey
from dissononce.dh.x25519.x25519 import X25519DH
from dissononce.hash.blake2s import Blake2sHash
from dissononce.processing.handshakepatterns.interactive.XK import XKHandshakePattern
from dissononce.processing.impl.cipherstate import CipherState
from dissononce.processing.impl.handshakestate import HandshakeState
from dissononce.processing.impl.symmetricstate import SymmetricState

PRIME = 2**255 - 19
LOW_ORDER = [point.to_bytes(32, "little") for point in (
    0, 1, PRIME - 1, PRIME, PRIME + 1,
    0x00b8495f16056286fdb1329ceb8d09da6ac49ff1fae35616aeb8413b7c7aebe0,
    0x57119fd0dd4e22d8868e1c58c45c44045bef839c55b1d0b1248c50a3bc959c5f)]
# Around the blocks of the hash and the ciphers, and the longest record.
SIZES = (0, 1, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 331, 4080, 32752)


class ChosenKeys(X25519DH):
    def __init__(self, ephemeral):
        super().__init__()
        self.ephemeral = ephemeral

    def generate_keypair(self, privatekey=None):
        return self.ephemeral

    def dh(self, keypair, publickey):
        return bytes(32) if keypair.public.data in LOW_ORDER else super().dh(keypair, publickey)


def put(*fields):
    for field in fields:
        sys.stdout.buffer.write(len(field).to_bytes(4, "little") + field)


def some_bytes():
    return random.randbytes(random.choice((*SIZES, random.randrange(2000))))


def connect(low_order=None, last=2):
    """With @low_order, that is the key of message @last."""
    prologue = some_bytes()
    secrets = [random.randbytes(32) for _ in range(4)]
    pairs = [X25519DH().generate_keypair(PrivateKey(secret)) for secret in secrets]
    if low_order:
        pairs[(1, 3, 0)[last]] = KeyPair(PublicKey(low_order), None)
    put(prologue, *secrets)
    sides = [HandshakeState(SymmetricState(CipherState(ChaChaPolyCipher()), Blake2sHash()),
                            ChosenKeys(ephemeral)) for ephemeral in pairs[1::2]]
    sides[0].initialize(XKHandshakePattern(), True, prologue, s=pairs[0], rs=pairs[2].public)
    sides[1].initialize(XKHandshakePattern(), False, prologue, s=pairs[2])
    assert sides[0].protocol_name == "Noise_XK_25519_ChaChaPoly_BLAKE2s"
    for number in range(last + 1):
        sender, payload, message = number % 2, some_bytes(), bytearray()
        ciphers = sides[sender].write_message(payload, message)
        put(bytes([sender]), payload, bytes(message))
        if number < last:
            sides[1 - sender].read_message(bytes(message), bytearray())
    # Now and then enough for the counter's second byte.
    for _ in range(0 if low_order else random.choice((4, 10, 10, 20, 600))):
        sender, payload = random.randrange(2), some_bytes()
        put(bytes([sender]), payload, ciphers[sender].encrypt_with_ad(b"", payload))
    put(b"")


def main(kind, seed, count):
    random.seed(int(seed))
    for number in range(int(count)):
        if kind == "honest":
            connect()
        else:
            connect(LOW_ORDER[number // 3], number % 3)


main(*sys.argv[1:])
