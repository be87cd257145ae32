"""A model behind an HTTP API. Its dialect says how a request and a reply are laid out."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from audit import __version__
from audit.sources.probe.journal_file import LONGEST_TEXT, Fault, Reply, Sent
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.providers.base import Provider
from audit.sources.probe.providers.dialects import DIALECTS
from audit.sources.probe.providers.failures import failure
from audit.sources.probe.providers.network import proxy_for, trusted_certificates
from audit.sources.probe.providers.redaction import Redactor, without_folders
from audit.sources.probe.providers.truncation import truncation

# The server gave up, so what it had written says nothing of the model.
_BROKEN_STOPS = ("abort", "aborted", "cancelled", "error", "insufficient_system_resource", "network_error")
# Below the five seconds after which common servers close an idle connection.
_IDLE_SECONDS = 4
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.DecodeError)


class Served(Provider):
    """Raises InputError if the environment lacks the key, or names a proxy or certificates that cannot be used."""

    def __init__(self, model: LanguageModel, schema: dict[str, Any] | None, timeout: float, redactor: Redactor) -> None:
        self._timeout, self._redactor = timeout, redactor
        self._dialect = DIALECTS[model.provider](model, schema)
        self._url = model.address.rstrip("/") + self._dialect.path
        self._headers = {"content-type": "application/json", "user-agent": f"audit/{__version__}"}
        self._headers |= self._dialect.headers()
        if self._dialect.key:
            self._headers["authorization"] = f"Bearer {self._dialect.key}"
        self._proxy = proxy_for(self._url)
        encrypted = any(url.lower().startswith("https:") for url in (self._url, self._proxy or ""))
        self._certificates = trusted_certificates() if encrypted else None
        self._session: aiohttp.ClientSession | None = None

    def _connected(self) -> aiohttp.ClientSession:
        if not self._session:
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=self._certificates or True)
            self._session = aiohttp.ClientSession(
                connector=connector, cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout()
            )
        return self._session

    async def send(self, sent: Sent) -> Reply | Fault:
        try:
            # On the whole call: a limit on silence is never reached by a server that trickles blank lines.
            async with asyncio.timeout(self._timeout):
                status, raw, headers = await self._post(request := self._dialect.request(sent))
                if status == 400 and self._dialect.adapts_to(request, raw):
                    status, raw, headers = await self._post(self._dialect.request(sent))
        except TimeoutError:
            return Fault(kind="timeout", error=f"No reply within {self._timeout:g} s.")
        # The messages of these name hosts.
        except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError) as error:
            through = " through the proxy" if self._proxy else ""
            return Fault(kind="unreachable", error=f"No connection to the server{through} ({type(error).__name__}).")
        except (aiohttp.ClientError, OSError) as error:
            return Fault(kind="dropped", error=f"The connection was lost ({type(error).__name__}).")
        if len(raw) > LONGEST_TEXT:
            return Fault(kind="garbled", error=f"The reply is longer than {LONGEST_TEXT >> 20} MB.")
        return self._outcome(sent, status, self._decoded(raw), headers)

    async def _post(self, request: dict[str, Any]) -> tuple[int, bytes, Mapping[str, str]]:
        # A redirect would carry the key to an address that the protocol does not name.
        async with self._connected().post(
            self._url,
            data=msgspec.json.encode(request),
            headers=self._headers,
            proxy=self._proxy,
            allow_redirects=False,
        ) as response:
            raw = b""
            while len(raw) <= LONGEST_TEXT and (chunk := await response.content.readany()):
                raw += chunk
            return response.status, raw, response.headers

    def _decoded(self, raw: bytes) -> Any:
        """The JSON without keys or machine paths, or else the text."""
        text = raw.decode(errors="replace")
        if "\\u" not in text and "\\/" not in text:
            with suppress(*_MALFORMED):
                return msgspec.json.decode(self._redactor.text(text))
        try:
            # Written afresh, so that an escape can neither disguise a key nor leave half a character.
            plain = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
            return msgspec.json.decode(self._redactor.text(plain).encode(errors="replace"))
        except _MALFORMED:
            return text

    def _outcome(self, sent: Sent, status: int, body: Any, headers: Mapping[str, str]) -> Reply | Fault:
        if status != 200:
            return failure(status, body, headers, self._redactor)
        try:
            if error := self._dialect.error(body):
                return failure(status, error, headers, self._redactor)
            if name := body.get("model"):
                body["model"] = name = without_folders(name)
            reply = msgspec.convert({**self._dialect.reply(body), "model": name or None, "body": body}, Reply)
        except _MALFORMED:
            return Fault(kind="garbled", error="Not a reply of this API.", said=self._redactor.error(str(body)))
        if (reply.stop or "").lower() in _BROKEN_STOPS:
            return Fault(kind="dropped", error=f"The server stopped with `{reply.stop}`.")
        return (reply.usage and truncation(sent, reply.usage[0])) or reply

    async def close(self) -> None:
        if self._session:
            await self._session.close()
