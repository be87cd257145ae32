from audit.corrections.errata import built_in
from tests.lab import ROOT


def test_the_changelog_lists_every_erratum():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")

    assert [erratum.id for erratum in built_in() if f"| `{erratum.id}` |" not in changelog] == []
