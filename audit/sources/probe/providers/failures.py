"""What a server's error means: a refusal of one prompt, a passing fault, or something that the user must mend."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from audit.sources.probe.journal_file import Fault, FaultKind, Reply
from audit.sources.probe.providers.redaction import Redactor

# These come with status 429, like a rate limit, but waiting does not help.
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance_exhausted|spend_limit|usage_limit_exceeded")
# These concern one prompt. Stopping for them would leave a run that can never finish.
_FILTER_CODE = re.compile(r"content_filter|content_policy|invalid_prompt|data_inspection_failed|\brefusal\b", re.I)
_FILTER_WORDS = re.compile(
    r"content (?:filter|management polic|exists risk)|input was flagged|considered high risk|inappropriate content",
    re.I,
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|input token count.*exceeds",
    re.I,
)
# An account's id has digits, and a code has none.
_CODE = re.compile(r"[A-Za-z_]{1,60}")


def failure(status: int, body: Any, headers: Mapping[str, str], redactor: Redactor) -> Reply | Fault:
    """`body` is the decoded JSON, or else the text. Under status 200 the error gives its own."""
    error = _error_in(body)
    if status == 200:
        status = error["code"] if type(error.get("code")) is int and 400 <= error["code"] < 600 else 500
    metadata, details = _mapping(error.get("metadata")), _mapping(error.get("details"))
    given = (*map(error.get, ("type", "code", "status")), metadata.get("error_type"), details.get("error_code"))
    codes = " ".join(dict.fromkeys(code for code in given if isinstance(code, str) and _CODE.fullmatch(code)))
    ours, message = redactor.text(f"HTTP {status} {codes}".rstrip() + "."), str(error.get("message") or "")
    # A gateway passes on what the provider behind it said.
    words = f"{message} {metadata.get('raw', '')}"[:10_000]
    about_the_prompt = status in (400, 403, 413, 422, 451)
    if _FILTER_CODE.search(codes) or (
        about_the_prompt and ("flagged_input" in metadata or _FILTER_WORDS.search(words))
    ):
        return Reply(text="", stop="content_filter", body={"error": ours})
    kind: FaultKind = "refused"
    if about_the_prompt and (status == 413 or _TOO_LONG.search(f"{codes} {words}")):
        kind = "too-long"
    elif status == 429 and not _NO_CREDIT.search(codes):
        kind = "rate-limit"
    elif status in (408, 409) or status >= 500:
        kind = "server"
    wait = retry_after(headers, time.time())
    return Fault(
        kind=kind, error=ours, retry_after=_delay(error) if wait is None else wait, said=redactor.error(message)
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _error_in(body: Any) -> dict[str, Any]:
    # Gemini wraps its error in an array.
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _delay(error: Mapping[str, Any]) -> float | None:
    """Google's `RetryInfo`, such as `17s`."""
    for detail in error["details"] if isinstance(error.get("details"), list) else ():
        delay = detail.get("retryDelay") if isinstance(detail, dict) else None
        if isinstance(delay, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?s", delay):
            return float(delay[:-1])
    return None


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait. RFC 9110 allows a number or a date, and OpenAI adds a header in milliseconds."""
    for name, scale in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * scale) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - now)
    return None
