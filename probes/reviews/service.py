"""The official client, made to keep to two requests a second and to log every request."""

import hashlib
import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import requests
from openreview.api import OpenReviewClient
from requests.adapters import HTTPAdapter

SECONDS_BETWEEN = 0.5
MOST_TRIES = 8
LONGEST_WAIT = 900
TIMEOUT = 300
_PASSING_FAULTS = (429, 500, 502, 503, 504)


class ExtractionError(Exception):
    """The extraction cannot go on now. What it has is kept."""


class PacedAdapter(HTTPAdapter):
    """It takes the place of the client's own retries, which would not keep the pace or reach the log."""

    def __init__(self, provenance: Path) -> None:
        super().__init__()
        self._provenance = provenance
        # The client has just logged in.
        self._free_at = time.monotonic() + SECONDS_BETWEEN

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        for attempt in range(MOST_TRIES):
            time.sleep(max(0.0, self._free_at - time.monotonic()))
            response = self._logged(request, {**options, "timeout": TIMEOUT})
            self._free_at = time.monotonic() + SECONDS_BETWEEN
            if response is not None and response.status_code not in _PASSING_FAULTS:
                return response
            asked = response.headers.get("Retry-After", "") if response is not None else ""
            wait = max(SECONDS_BETWEEN * 2**attempt, int(asked) if asked.isdigit() else 0)
            if wait > LONGEST_WAIT:
                raise ExtractionError(f"The service asks for a wait of {wait} seconds.")
            self._free_at += wait
        raise ExtractionError(f"The service failed {MOST_TRIES} times at {request.path_url}.")

    def _logged(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response | None:
        line: dict[str, Any] = {"time": datetime.now(UTC).isoformat(), "url": request.url}
        try:
            response = super().send(request, **options)
            line |= {"status": response.status_code, "sha256": hashlib.sha256(response.content).hexdigest()}
        except requests.RequestException as error:
            response, line["fault"] = None, type(error).__name__
        with self._provenance.open("a", encoding="utf-8") as log:
            log.write(json.dumps(line) + "\n")
        return response


def connect(url: str, provenance: Path) -> Any:
    username, password = os.environ.get("OPENREVIEW_USERNAME"), os.environ.get("OPENREVIEW_PASSWORD")
    if not (username and password):
        raise ExtractionError("Set OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD.")
    client = OpenReviewClient(baseurl=url, username=username, password=password)
    adapter = PacedAdapter(provenance)
    for prefix in list(client.session.adapters):
        client.session.mount(prefix, adapter)
    return client
