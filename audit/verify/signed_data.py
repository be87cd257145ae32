"""The parts of a timestamp reply (RFC 3161, RFC 5652) that the timestamp library does not reach.

It checks a signature only after the signer has led to a root, and `audit witness` has no roots.
"""

from contextlib import suppress
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

# Object identifiers, as DER has them.
_DIGESTS: dict[bytes, hashes.HashAlgorithm] = {
    bytes.fromhex("2b0e03021a"): hashes.SHA1(),
    bytes.fromhex("608648016503040201"): hashes.SHA256(),
    bytes.fromhex("608648016503040202"): hashes.SHA384(),
    bytes.fromhex("608648016503040203"): hashes.SHA512(),
    bytes.fromhex("608648016503040204"): hashes.SHA224(),
}
_RSA = bytes.fromhex("2a864886f70d0101")
_PSS = _RSA + b"\x0a"
_ECDSA = bytes.fromhex("2a8648ce3d")
_MESSAGE_DIGEST = bytes.fromhex("2a864886f70d010904")


class _Element(NamedTuple):
    """A DER element. Asking for a child that it lacks raises IndexError."""

    data: bytes
    first: int
    start: int  # of its content
    end: int

    @property
    def whole(self) -> bytes:
        return self.data[self.first : self.end]

    @property
    def content(self) -> bytes:
        return self.data[self.start : self.end]

    def children(self) -> list["_Element"]:
        found, first = [], self.start
        while first < self.end:
            start, length = first + 2, self.data[first + 1]
            if length & 0x80:
                start += length & 0x7F
                length = int.from_bytes(self.data[first + 2 : start])
            found.append(_Element(self.data, first, start, start + length))
            first = start + length
        return found

    def at(self, *positions: int) -> "_Element":
        return self.children()[positions[0]].at(*positions[1:]) if positions else self

    def holding(self, content: bytes) -> bytes:
        """The whole reply, with other content of the same length here."""
        return self.data[: self.start] + content + self.data[self.end :]


def _response(reply: bytes) -> _Element:
    return _Element(reply, 0, 0, len(reply)).at(0)


def _signed_data(reply: bytes) -> _Element:
    return _response(reply).at(1, 1, 0)


def normalised(reply: bytes) -> bytes:
    """As the library insists: `grantedWithMods` as `granted`, and the chain in DER's order. Neither is signed."""
    with suppress(IndexError):
        if (status := _response(reply).at(0, 0)).content == b"\x01":
            reply = status.holding(b"\x00")
        chain = _signed_data(reply).at(3)
        reply = chain.holding(b"".join(sorted(certificate.whole for certificate in chain.children())))
    return reply


def check_signature(reply: bytes) -> str | None:
    """Check a reply against the certificates that it carries. Returns the algorithm, if no root can vouch for it.

    Raises:
        ValueError: The signature does not fit.
    """
    try:
        signed = _signed_data(reply)
        _, _, digest_name, attributes, scheme, signature, *_ = signed.at(-1, 0).children()
        digest, algorithm = _DIGESTS.get(digest_name.at(0).content), scheme.at(0).content
        if not digest:
            return "a digest other than SHA-1 or SHA-2"
        stated = {each.at(0).content: each.at(1, 0).content for each in attributes.children()}
        computed = hashes.Hash(digest)
        computed.update(signed.at(2, 1, 0).content)
        if stated.get(_MESSAGE_DIGEST) == computed.finalize():
            if not algorithm.startswith((_RSA, _ECDSA)):
                return "an algorithm other than RSA or ECDSA"
            # What was signed is the attributes as a plain SET.
            message = b"\x31" + attributes.whole[1:]
            pss = algorithm == _PSS
            if any(_fits(each.whole, signature.content, message, digest, pss) for each in signed.at(3).children()):
                return "RSA-PSS" if pss else None
    except UnsupportedAlgorithm:
        return "an unknown kind of key"
    except (IndexError, ValueError):
        pass
    raise ValueError("its signature is not valid")


def _fits(certificate: bytes, signature: bytes, message: bytes, digest: hashes.HashAlgorithm, pss: bool) -> bool:
    with suppress(InvalidSignature, ValueError, x509.InvalidVersion):
        key = x509.load_der_x509_certificate(certificate).public_key()
        if isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, message, ec.ECDSA(digest))
            return True
        if isinstance(key, rsa.RSAPublicKey):
            masks = [padding.PSS(padding.MGF1(mask), padding.PSS.AUTO) for mask in _DIGESTS.values()]
            for scheme in masks if pss else [padding.PKCS1v15()]:
                with suppress(InvalidSignature):
                    key.verify(signature, message, scheme, digest)
                    return True
    return False
