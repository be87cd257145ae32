"""Reads files as `audit import` does, without a ledger."""

import io
import json

import pytest

from audit.errors import InputError
from audit.formats.cells import Notation
from audit.protocol.model import Protocol
from audit.protocol.parsing import parse
from audit.sources.external.records import read_tables, write_records
from audit.sources.external.where import where_for


def protocol_text(columns, external="{}", rest="stopping: {records: [1, 1000000]}"):
    return f"""\
format: 1
id: survey
title: A survey
foreknowledge: none
acquire: {{external: {external}}}
columns: {columns}
endpoints: {{all: {{method: mean, of: 1}}}}
predictions: {{some: {{claim: There are records., criteria: {{any: all.n > 1}}}}}}
{rest}
"""


class Reader:
    def __init__(self, folder, *protocol, **parts):
        self.folder = folder
        self.protocol = parse(Protocol, protocol_text(*protocol, **parts).encode(), "survey.yaml")

    @classmethod
    def of(cls, folder, document):
        reader = cls(folder, "{}")
        reader.protocol = parse(Protocol, document, "survey.yaml")
        return reader

    def intake(self, *contents, name="data.csv", **notation):
        """Text and bytes are written to files first."""
        inputs = list(contents)
        for index, content in enumerate(contents):
            if isinstance(content, str | bytes):
                inputs[index] = self.folder / f"{index}-{name}"
                inputs[index].write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tables(self.protocol, inputs, Notation(**notation), where_for(self.protocol))

    def rows(self, *contents, **options):
        write_records(self.intake(*contents, **options).records, stream := io.BytesIO())
        return [tuple(json.loads(line).values()) for line in stream.getvalue().splitlines()]

    def refusal(self, *contents, **options):
        """The first problem, or the error if it has none."""
        with pytest.raises(InputError) as raised:
            self.intake(*contents, **options)
        return (raised.value.problems or [raised.value])[0]
