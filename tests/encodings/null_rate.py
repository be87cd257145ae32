"""How often the filed tests find an effect of encoding in an agent that has none.

python -m tests.encodings.null_rate 400
"""

import re
import sys
from collections import Counter

from audit import Study
from benchmarks.timing import scratch_study

SMALL = {"enc-loop": {"N: 17, T: 40": "N: 9, T: 20"}, "enc-replay": {"replies: 8": "replies: 4"}}
TESTS = {
    "enc-loop": ("lock_test", "order_test"),
    "enc-replay": ("presented", "deviance", "source_test", "interaction_test"),
}
CLAIMS = {"enc-loop": ("gate-a", "moments-lock"), "enc-replay": ("presented",)}


def findings(study, seed):
    """For each test, whether p is below 0.05, and for each claim, whether it held, in a new study."""
    study.init("state-encodings")
    found = {}
    for index, (name, changes) in enumerate(SMALL.items()):
        draft = study.root / f"protocols/{name}.yaml"
        text = re.sub(r"\bseed: \d+", f"seed: {2 * seed + index}", draft.read_text(encoding="utf-8"))
        for old, new in {":sensitive": ":indifferent", **changes}.items():
            assert old in text
            text = text.replace(old, new)
        draft.write_text(text, encoding="utf-8")
        study.file(draft)
        study.run(name, workers=1)
        judged = study.adjudicate(name)
        found |= {f"{test}: p < 0.05": judged.endpoints[test].rows[0]["p"] < 0.05 for test in TESTS[name]}
        found |= {f"{claim}: held": judged.predictions[claim].verdict == "held" for claim in CLAIMS[name]}
    return found


if __name__ == "__main__":
    seeds, counts = int(sys.argv[1]), Counter()
    for seed in range(seeds):
        with scratch_study() as folder:
            counts.update({name: int(met) for name, met in findings(Study(folder), seed).items()})
    for name, count in counts.items():
        print(f"{name} in {count} of {seeds}")
