"""Every command, and its method of `Study`, on a study of the usual size and on one ten times as large."""

import subprocess
import sys
import tempfile
from pathlib import Path

from audit import Study
from benchmarks.timing import Row, audit, cost, scratch_study

SIZES = (1, 10)
COIN = """\
format: 2
id: coin
title: A coin
foreknowledge: none
design: {replicates: 200}
acquire: {python: coin.py:toss}
columns: {heads: bool}
endpoints: {share: {method: rate, of: heads}}
predictions:
"""
REHEARSAL = """
rehearsal: {scenarios: {null: {columns: {score: {normal: {mean: 0, sd: 1}}}}}}
"""


def drafted(study, name, template, scale):
    """The templates, with 2,000 trials or rows at the usual size."""
    file = study.root / study.new(name, template=template).files[0]
    text = file.read_text(encoding="utf-8")
    for old, new in (("100", 1000), ("40", 1000), ("20", 50)):
        text = text.replace(f"replicates: {old}\n", f"replicates: {new * scale}\n")
        text = text.replace(f"replicates: {old} ", f"replicates: {new * scale} ")
    file.write_text(text + REHEARSAL * (template == "simulation"), encoding="utf-8")
    return file


def steps(study, scale, scratch):
    """Each as (the command's arguments, the same through the API), in an order that works."""
    for number in range(2 * scale):
        study.file(drafted(study, f"earlier{number}", "simulation", 1))
        study.run(f"earlier{number}")
        study.adjudicate(f"earlier{number}")
    sim, outside, scaled = (drafted(study, name, name, scale) for name in ("simulation", "import", "scale"))
    study.file(outside)
    people = ((n, page) for n in range(1000 * scale) for page in ("old", "new"))
    rows = (f"{page}{n},{page},{30 + n % 11 - (page == 'new')},yes" for n, page in people)
    (data := scratch / "data.csv").write_text(
        "\n".join(["participant,page,seconds,attentive", *rows]), encoding="utf-8"
    )
    run = "simulation"
    return [
        (["check", sim], lambda: study.check(sim)),
        (["rehearse", sim], lambda: study.rehearse(sim)),
        (["forecast", scaled], lambda: study.forecast(scaled)),
        (["brief", scaled], lambda: study.brief(scaled)),
        (["file", sim], lambda: study.file(sim)),
        (["run", run], lambda: study.run(run)),
        (["import", "import", data], lambda: study.import_("import", data)),
        (["adjudicate", "--run", run], lambda: study.adjudicate(run)),
        (["note", run, "A note."], lambda: study.note(run, "A note.")),
        (["status"], study.status),
        (["log"], study.log),
        (["failures"], study.failures),
        (["records", run], lambda: list(study.records(run))),
        (["table", "criteria"], lambda: study.table("criteria")),
        (["export", run], lambda: study.export(run)),
        (["report", "-o", scratch / "a.html"], lambda: study.report(scratch / "a.html")),
        (["verify"], study.verify),
        (["replay", run], lambda: study.replay(run)),
        (["checkpoint"], study.checkpoint),
        (["repair"], study.repair),
        (["bundle", "-o", scratch / "a.zip"], lambda: study.bundle(scratch / "a.zip")),
        (["manifest", "ledger"], lambda: study.manifest("ledger")),
    ]


def times(scale, *, by_command):
    with scratch_study() as root, tempfile.TemporaryDirectory() as scratch:
        return {
            arguments[0]: cost((lambda arguments=arguments: audit(root, *arguments)) if by_command else call).wall
            for arguments, call in steps(Study(root), scale, Path(scratch))
        }


def report_against_records():
    seconds = []
    for scale in (30, 300):
        with scratch_study() as root:
            study = Study(root)
            study.file(drafted(study, "simulation", "simulation", scale))
            study.run("simulation")
            study.adjudicate("simulation")
            seconds.append(cost(lambda root=root: audit(root, "report"), 2).wall)
    yield Row("`audit report`, 600,000 records", seconds[1], "60,000 records", seconds[0], 1 / 1.5, "s")


def report_of_many_rules():
    with scratch_study() as root:
        study = Study(root)
        (root / "coin.py").write_text("def toss(seed):\n    return {'heads': seed % 3 > 0}\n", encoding="utf-8")
        rules = (f"  p{n}: {{claim: Heads., criteria: {{above: share.low > {0.5 + n / 400}}}}}\n" for n in range(100))
        (root / "coin.yaml").write_text(COIN + "".join(rules), encoding="utf-8")
        study.file(root / "coin.yaml")
        study.run("coin")
        study.adjudicate("coin")
        ours = cost(lambda: audit(root, "report"), 2).cpu
    numpy = cost(lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True), 2).cpu
    yield Row("`audit report`, 100 rules", ours, "`import numpy`", numpy, 1 / 20, "CPU s")


def measure():
    times(1, by_command=False)  # so that the API's figures are without its imports
    for by_command, form in ((True, "`audit {}`"), (False, "`Study.{}`")):
        usual, large = (times(scale, by_command=by_command) for scale in SIZES)
        for name, seconds in large.items():
            yield Row(f"{form.format(name)}, ten times the size", seconds, "the usual size", usual[name], unit="s")
    yield from report_against_records()
    yield from report_of_many_rules()
    with scratch_study() as root:
        for arguments in (["init"], ["new", "draft"], ["schema"], ["checklist"], ["demo", "demo"]):
            yield Row(
                f"`audit {arguments[0]}`", cost(lambda arguments=arguments: audit(root, *arguments)).wall, unit="s"
            )
