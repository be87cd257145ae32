"""No filing may take a value from today's defaults."""

import zipfile

import pytest

from audit.protocol.base import Model, walk, written_out
from audit.protocol.model import Protocol
from audit.steps.loading import load_protocol
from audit.store.ledger import Ledger
from tests.lab import ROOT

# These never reach a verdict: a rehearsal is of a draft.
NOT_JUDGED = ("rehearsal",)


@pytest.fixture(params=["study.zip", "every-method.zip", None], ids=str)
def protocols(request, tmp_path):
    if request.param:
        with zipfile.ZipFile(ROOT / "tests/format" / request.param) as archive:
            archive.extractall(tmp_path)
    ledger = Ledger.read(tmp_path if request.param else ROOT)
    return [load_protocol(ledger, filed) for revisions in ledger.revisions.values() for filed in revisions]


def test_a_key_that_a_filing_lacks_is_empty(protocols):
    """If this fails, say in audit/store/format-1.toml what the key's absence meant."""
    assumed = set()
    for protocol in protocols:
        for at, model in [*walk(protocol), *(((), section) for section in protocol.sections.values())]:
            if isinstance(model, Model) and at[:1] != NOT_JUDGED:
                absent = type(model).model_fields.keys() - model.model_fields_set
                assumed |= {f"{type(model).__name__}.{key}" for key in absent if getattr(model, key)}
    assert assumed == set()


def test_a_protocol_written_out_reads_back_the_same(protocols):
    for protocol in protocols:
        document = written_out(protocol)
        assert written_out(Protocol.model_validate(document)) == document
        assert document["id"] == protocol.id
