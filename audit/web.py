"""One request to a service that the user named."""

_PATIENCE = 30


def fetch(url: str, limit: int, body: bytes | None = None, kind: str | None = None) -> bytes:
    """Up to `limit` + 1 bytes of the reply. Raises OSError, whose words never quote the URL: it may hold a password."""
    import urllib.request as web
    from http.client import HTTPException

    # No handler for redirects or files: the request goes where the user said, and nowhere else.
    opener = web.OpenerDirector()
    for handler in (
        web.ProxyHandler,
        web.HTTPHandler,
        web.HTTPSHandler,
        web.HTTPErrorProcessor,
        web.HTTPDefaultErrorHandler,
        web.UnknownHandler,
    ):
        opener.add_handler(handler())
    try:
        request = web.Request(url, body, {"Content-Type": kind} if kind else {})
        with opener.open(request, timeout=_PATIENCE) as response:
            return bytes(response.read(limit + 1))
    except (HTTPException, ValueError):
        raise OSError("the URL or the reply is malformed") from None
