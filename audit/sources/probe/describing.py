"""A probe in a few sentences, for a methods section."""

from audit.display.text import listed
from audit.sources.probe.keys import Probe
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.score_keys import Score
from audit.sources.probe.wording_keys import InlineTemplate


def describe(probe: Probe) -> str:
    filed = (
        "the protocol's own prompt" if isinstance(probe.prompt, InlineTemplate | None) else f"the prompt {probe.prompt}"
    )
    how = f"the closed loop {probe.trial}" if probe.trial else filed
    again = f"An unreadable reply is asked for again, up to {probe.attempts} attempts in all, and is then missing."
    sentences = [
        f"Answers come from {listed(map(_model, probe.roster.values()))}, through {how}.",
        again if probe.attempts > 1 else "Each reply is asked for once.",
        *(f"`{name}` is {_score(score)}." for name, score in probe.score.items()),
    ]
    return " ".join(sentences)


def _model(model: LanguageModel) -> str:
    if model.provider == "scripted":
        return "a scripted stand-in for a model"
    temperature = "" if model.temperature is None else f" at temperature {model.temperature}"
    return f"{model.name} ({model.provider}){temperature}"


def _score(score: Score) -> str:
    if score.judge:
        task = "compares each two models' replies in both orders" if score.pairwise else "grades each reply"
        return f"given by {_model(score.judge)}, which {task} and is not told the author"
    if score.function:
        return f"computed from the reply by {score.function}"
    if score.match:
        unusable = "false if it is unreadable, refused or cut off"
        return f"whether the reply matches `{score.target}` ({score.match}), and {unusable}"
    return "extracted from the reply"
