"""A beacon of the tests' own, on loopback, with a relay that can be told to misbehave."""

import hashlib
import json
import time
from contextlib import contextmanager

from py_arkworks_bls12381 import G1Point, G2Point, Scalar

from tests.loopback import QuietHandler, listening


class Beacon:
    def __init__(self, secret=7):
        self.secret, self.genesis, self.period = Scalar(secret), int(time.time()) - 1_000_000, 1
        self.key = bytes((G2Point() * self.secret).to_compressed_bytes()).hex()
        self.clock = time.time
        self.requests = []
        self.distort = lambda reply: reply

    def sign(self, number):
        message = hashlib.sha256(number.to_bytes(8, "big")).digest()
        point = G1Point.hash_to_curve(message, b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_")
        return bytes((point * self.secret).to_compressed_bytes()).hex()

    @property
    def latest(self):
        return int(self.clock() - self.genesis) // self.period + 1

    def answer(self, asked):
        if asked == "info":
            return {"public_key": self.key, "genesis_time": self.genesis, "period": self.period}
        number = self.latest if asked == "latest" else int(asked)
        return self.distort({"round": number, "signature": self.sign(number)}) if number <= self.latest else None


@contextmanager
def relaying(beacon):
    class Handler(QuietHandler):
        def do_GET(self):
            beacon.requests.append(self.path)
            reply = beacon.answer(self.path.rpartition("/")[2])
            self.send_response(503 if reply is None else 200)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    with listening(Handler) as url:
        yield url
