"""The JSON Schema of a protocol, from its models."""

from typing import Any

from audit.protocol.model import Protocol


def protocol_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Protocol.model_json_schema()}
