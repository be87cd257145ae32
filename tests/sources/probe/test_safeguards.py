"""Parroted prompts, machine paths, unknown costs and study code's generators, each beside its honest twin."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from audit.errors import AuditError, InputError
from audit.sources.probe.providers.redaction import Redactor, without_folders
from audit.sources.probe.summary import summarise
from tests.sources.probe import drafts
from tests.sources.probe.server import GIVE

PROMPT = f'Give or keep? Reply in JSON, for example\n{GIVE}\nThe other choice is "keep".'
OPENAI = {"provider": "openai", "name": "tiny"}


@pytest.mark.parametrize(("reply", "action"), [("prompt", None), (repr(f"Mine:\n{GIVE}"), "give")])
def test_run_verify_and_replay_agree_on_a_parrot(lab, reply, action):
    drafts.file(lab, template=PROMPT, agent=f"def reply(prompt, seed):\n    return {reply}\n")
    assert lab.study.run("ask").calls["rescued"] == (8 if action else 0)
    assert {record["action"] for record in drafts.records(lab)} == {action}
    lab.audit("verify")
    lab.audit("replay", "ask")


def test_only_specific_whole_folders_are_hidden():
    hide = Redactor([], [PurePosixPath("/home/al"), PurePosixPath("/app"), PureWindowsPath(r"C:\Users\al")]).text
    assert hide(r"/home/al/x C:\Users\al C:\\Users\\al") == "/[hidden]/x /[hidden] /[hidden]"
    assert hide(ordinary := "/app /home/alone example.org/home/al") == ordinary
    assert without_folders(hide("/home/al/tiny.gguf")) == "tiny.gguf"


def test_a_banner_leaves_no_folder_in_the_journal(lab):
    agent = f"import os\ndef reply(prompt, seed):\n    return 'in ' + os.getcwd() + ' {GIVE}'\n"
    drafts.file(lab, agent=agent)
    lab.study.run("ask")
    texts = {reply.text.replace("\\", "/") for _, reply in drafts.attempts(lab)}
    assert texts == {f"in /[hidden]/study {GIVE}"}


@pytest.mark.parametrize(
    ("model", "cost"), [(OPENAI, None), ({**OPENAI, "prices": {"call": 1}}, 0), (drafts.SCRIPTED, 0)]
)
def test_cost_without_prices_is_unknown(tmp_path, model, cost):
    assert summarise(tmp_path, drafts.protocol(model)).calls["cost"] == cost


@pytest.mark.parametrize(("cap", "warned"), [(0.05, True), (0.08, False)])
def test_a_cap_below_the_design_warns_at_filing(lab, cap, warned):
    model = {**drafts.SCRIPTED, "prices": {"call": 0.01}}
    done = lab.audit("file", str(drafts.write(lab, model, top={"stopping": {"max_cost": cap}})))
    assert ("at least 0.08" in " ".join((done.stdout + done.stderr).split())) == warned


@pytest.mark.parametrize(
    "options", [{"api_key": "pasted"}, {"headers": {"Authorization": "pasted"}}, {"user": "sk-" + "pasted" * 4}]
)
def test_a_key_under_options_is_refused(lab, options):
    with pytest.raises(InputError, match="takes no key") as error:
        lab.study.check(drafts.write(lab, {**OPENAI, "options": options}))
    assert "pasted" not in str(error.value)
    lab.study.check(drafts.write(lab, {**OPENAI, "options": {"prompt_cache_key": "a", "eos_token": "b"}}))


ASKERS = {
    "prompt": ("def ask(arm, seed):\n    return work()\n", {"prompt": "ask.py:ask"}),
    "loop": (
        "def ask(arm, seed, model):\n    return {'action': model.ask([work()])[0]}\n",
        {"prompt": None, "trial": "ask.py:ask"},
    ),
}


@pytest.mark.parametrize("kind", ASKERS)
def test_a_global_generator_is_seeded_for_each_trial(lab, kind):
    code, keys = ASKERS[kind]
    held = "import random\nRNG = random.Random()\n"
    lab.write("ask.py", f"{held}def work():\n    return str(RNG.random())\n{code}")
    drafts.file(lab, agent=held + drafts.AGENT, **keys)
    lab.study.run("ask")
    assert len({sent.prompt for sent, _ in drafts.attempts(lab)}) == 8
    lab.audit("replay", "ask")


@pytest.mark.parametrize("kind", [*ASKERS, "scripted"])
def test_a_swallowed_breach_stops_the_run(lab, kind):
    lab.write("loose.py", "X = 1\n")
    work = (
        "import os, runpy\ndef work():\n    try:\n        runpy.run_path(os.environ['LOOSE'])\n"
        f"    except BaseException:\n        pass\n    return '{GIVE}'\n"
    )
    code, keys = ASKERS.get(kind, ("", {"agent": f"{work}def reply(prompt, seed):\n    return work()\n"}))
    lab.write("ask.py", work + code)
    drafts.file(lab, **keys)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOSE", str(lab.root / "loose.py"))
        with pytest.raises(AuditError, match=r"loose\.py"):
            lab.study.run("ask")
    assert not any(outcome for run in lab.ledger.runs for _, outcome in drafts.attempts(lab, run))
    assert lab.study.run("ask").records == 8
