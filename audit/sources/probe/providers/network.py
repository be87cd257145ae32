"""The way to a server: which proxy, and which certificates to trust."""

import ipaddress
import os
import socket
import ssl
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from audit.errors import InputError


def is_this_machine(host: str) -> bool:
    """By its spelling alone, in any form that a socket takes, such as `127.1`. No name is looked up."""
    if f".{host.lower().rstrip('.')}".endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (ValueError, OSError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    """A call to this machine never goes by a proxy, which would get its prompt and its key."""
    target, proxies = urlsplit(url), getproxies()
    scheme = target.scheme if target.scheme in proxies else "all"
    if scheme not in proxies or is_this_machine(target.hostname or "") or proxy_bypass(target.netloc):
        return None
    proxy = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
    try:
        parts = urlsplit(proxy)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        # Its address may hold a password.
        kind = "a SOCKS proxy" if proxy.lower().startswith("socks") else "no usable address"
        problem = f"{scheme.upper()}_PROXY holds {kind}, and model calls can use only an HTTP proxy."
        raise InputError("bad-proxy", problem, f"Name an HTTP proxy there, or list {target.hostname} in NO_PROXY.")
    return proxy


def trusted_certificates() -> ssl.SSLContext:
    """The system's, unless the environment names others."""
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if not (file or folder):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        cause = "holds no certificate" if isinstance(error, ssl.SSLError) else f"cannot be read: {error.strerror}"
        problem = f"What {'SSL_CERT_FILE' if file else 'SSL_CERT_DIR'} names {cause}."
        raise InputError("bad-certificates", problem, "Correct that variable, or unset it.") from None
