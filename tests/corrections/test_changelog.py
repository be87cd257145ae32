from audit.corrections.errata import built_in
from tests.lab import ROOT


def test_the_changelog_lists_every_erratum():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")

    assert [erratum.id for erratum in built_in() if f"| `{erratum.id}` |" not in changelog] == []


def test_each_refusal_has_a_real_code_and_a_step():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    reference = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    section = changelog.partition("### Now refused")[2].partition("###")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| `")]

    assert rows
    for codes, _, step in rows:
        assert step.strip()
        assert all(code.strip() in reference for code in codes.split(","))
