"""Endpoints: the keys that all methods share, and one model per method."""

from typing import Any

Endpoint = dict[str, Any]
