"""RFC 3161 timestamps: asking an authority for one, and checking one offline."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import rfc3161_client as rfc3161
from cryptography import x509

from audit.errors import InputError
from audit.verify.checksums.manifest import read_limited
from audit.verify.signed_data import check_signature, normalised
from audit.web import fetch

LARGEST_REPLY = 1 << 20
_ALGORITHMS = {
    "2.16.840.1.101.3.4.2.1": "sha256",
    "2.16.840.1.101.3.4.2.2": "sha384",
    "2.16.840.1.101.3.4.2.3": "sha512",
}


class Timestamp:
    """An authority's reply. Raises ValueError for bytes that are not a granted timestamp."""

    def __init__(self, reply: bytes) -> None:
        self.reply = reply
        self._response = rfc3161.decode_timestamp_response(normalised(reply))
        if self._response.status != rfc3161.PKIStatus.GRANTED:
            raise ValueError(f"the request was not granted ({' '.join(self._response.status_string) or 'no reason'})")
        content = self._response.tst_info
        self.time = f"{content.gen_time:%Y-%m-%dT%H:%M:%SZ}"
        self.nonce = content.nonce
        self._imprint = content.message_imprint.message
        self._algorithm = _ALGORITHMS.get(content.message_imprint.hash_algorithm.dotted_string, "sha256")

    def covers(self, message: bytes) -> bool:
        return hashlib.new(self._algorithm, message).digest() == self._imprint

    def unsupported(self) -> str | None:
        """Its algorithm, if the signer cannot be traced with it. Raises ValueError if the signature is bad."""
        return check_signature(self.reply)

    def signed_under(self, roots: Sequence[x509.Certificate]) -> bool:
        """Whether its signer leads to one of these roots. Raises ValueError if the signature itself is bad."""
        try:
            return rfc3161.VerifierBuilder(roots=list(roots)).build().verify(self._response, self._imprint)
        except (rfc3161.VerificationError, x509.InvalidVersion, x509.DuplicateExtension) as error:
            # The library has one error for both cases; these are OpenSSL's words.
            if "certificate verify error" in str(error):
                return False
            raise ValueError("its signature is not valid") from None


def read_roots(paths: Sequence[Path]) -> list[x509.Certificate]:
    roots = []
    for path in paths:
        try:
            roots += x509.load_pem_x509_certificates(read_limited(path, 16 << 20))
        except (ValueError, x509.InvalidVersion):
            remedy = "Give the authority's root in PEM form; `openssl x509 -inform der -in FILE` converts DER."
            raise InputError("bad-roots", f"{path} holds no PEM certificate.", remedy) from None
    return roots


def request_timestamp(url: str, message: bytes) -> Timestamp:
    """Only the message's hash and a nonce are sent."""
    request = rfc3161.TimestampRequestBuilder(message, rfc3161.HashAlgorithm.SHA256).build()
    reply = _post(url, request.as_bytes())
    try:
        if len(reply) > LARGEST_REPLY:
            raise ValueError("it is over 1 MB")
        stamp = Timestamp(reply)
        if not stamp.covers(message) or stamp.nonce != request.nonce:
            raise ValueError("it answers another request")
        stamp.unsupported()
    except ValueError as error:
        problem = f"The reply is not a timestamp of this ledger: {error}."
        raise InputError("bad-timestamp", problem, "Check that the URL is an RFC 3161 service.") from None
    return stamp


def _post(url: str, body: bytes) -> bytes:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("bad-url", "The URL must start with http:// or https://.", "Give an RFC 3161 service's URL.")
    try:
        return fetch(url, LARGEST_REPLY, body, "application/timestamp-query")
    except OSError as error:
        problem = f"The timestamp authority gave no timestamp: {error}."
        raise InputError("witness-failed", problem, "Nothing was recorded. Check the URL, and try again.") from None
