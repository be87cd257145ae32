"""A timestamp authority of the tests' own: `openssl ts` behind a server on loopback."""

import subprocess
from contextlib import contextmanager

from tests.loopback import QuietHandler, listening

CONFIGURATION = """
[req]
distinguished_name = name
[name]
[issuer]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[stamper]
extendedKeyUsage = critical, timeStamping
keyUsage = critical, digitalSignature
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = stamper.pem
signer_key = stamper.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256, sha512
ess_cert_id_alg = sha256
"""


class Authority:
    """A root, an intermediate and a signing certificate."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "openssl.cnf").write_text(CONFIGURATION, encoding="ascii")
        self._certify("root", "issuer", "A root with a long name, so that its certificate sorts last")
        self._certify("middle", "issuer", "An intermediate with a long name", "root")
        self._certify("stamper", "stamper", "Stamper", "middle")
        self.root = folder / "root.pem"
        self.middle = folder / "middle.pem"

    def openssl(self, *arguments):
        return subprocess.run(["openssl", *arguments], cwd=self.folder, capture_output=True, check=True).stdout

    def _certify(self, name, role, subject, issuer=None, key=("ec", "-pkeyopt", "ec_paramgen_curve:P-256")):
        self.openssl(
            *("req", "-x509", "-config", "openssl.cnf", "-extensions", role, "-subj", f"/CN={subject}", "-days", "2"),
            *("-newkey", *key, "-nodes"),
            *("-keyout", f"{name}.key", "-out", f"{name}.pem"),
            *(("-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key") if issuer else ()),
        )

    def reply(self, request, chain=("middle", "root")):
        (self.folder / "request.tsq").write_bytes(request)
        (self.folder / "chain.pem").write_bytes(b"".join((self.folder / f"{name}.pem").read_bytes() for name in chain))
        options = ("-chain", "chain.pem") if chain else ()
        return self.openssl("ts", "-reply", "-config", "openssl.cnf", "-queryfile", "request.tsq", *options)

    def rsa_reply(self, request, padding):
        """`openssl ts` cannot choose the padding, so `openssl cms` signs its statement again."""
        if not (self.folder / "rsa.pem").exists():
            self._certify("rsa", "stamper", "RSA stamper", "root", key=("rsa:2048",))
        (self.folder / "reply.tsr").write_bytes(self.reply(request))
        self.openssl("ts", "-reply", "-in", "reply.tsr", "-token_out", "-out", "token")
        self.openssl("cms", "-verify", "-noverify", "-inform", "der", "-in", "token", "-out", "statement")
        self.openssl(
            *("cms", "-sign", "-binary", "-nodetach", "-cades", "-econtent_type", "id-smime-ct-TSTInfo"),
            *("-in", "statement", "-signer", "rsa.pem", "-inkey", "rsa.key", "-keyopt", f"rsa_padding_mode:{padding}"),
            *("-outform", "der", "-out", "token"),
        )
        return self.openssl("ts", "-reply", "-in", "token", "-token_in")

    def stamp(self, message, chain=("middle", "root")):
        """A reply to a request that openssl made."""
        (self.folder / "message").write_bytes(message)
        return self.reply(self.openssl("ts", "-query", "-data", "message", "-sha256", "-cert"), chain)


@contextmanager
def serving(answer, status=200, headers=(), kind="application/timestamp-reply"):
    """Yields the URL, and the list of requests that reached it."""
    requests = []

    class Handler(QuietHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            body = answer(requests[-1])
            self.send_response(status)
            for header in [("Content-Type", kind), ("Content-Length", len(body)), *headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with listening(Handler) as url:
        yield f"{url}/stamp", requests
