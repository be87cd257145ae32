import pytest

from audit import InputError
from audit.steps.examples import examples


@pytest.mark.parametrize("example", examples())
def test_filing_accepts_every_protocol_of_an_example(lab, example):
    refused = {}
    for draft in lab.study.init(example).protocols:
        try:
            lab.study.check(draft)
        except InputError as error:
            # A reuse or a link waits for the run that it needs.
            refused[draft] = {problem.code for problem in error.problems} - {"unknown-run", "link-waits"}
    assert {draft: codes for draft, codes in refused.items() if codes} == {}
