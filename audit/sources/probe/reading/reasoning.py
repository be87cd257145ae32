"""Servers for open reasoning models may leave the model's drafts in the text, between the vendor's marks."""

import re

_NAME = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis|inner_monologue)"
_OPENINGS = (
    rf"<{_NAME}>",
    r"\[THINK\]",  # Mistral
    "\u25c1think\u25b7",  # Kimi
    r"<\|(?:begin_of_thought|START_THINKING|inner_prefix|think)\|>",
    r"<\|channel\|>analysis",  # gpt-oss
    r"\Aanalysis(?=(?-i:[A-Z]))",  # the same, from a server that drops special tokens
    r"<\|channel>thought",  # Gemma
    r"\AHere is my thought process:",  # Granite
)
_CLOSINGS = (
    rf"</{_NAME}>",
    r"\[/THINK\]",
    "\u25c1/think\u25b7",
    r"<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>",
    r"<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w{0,20})?<\|message\|>",
    r"assistantfinal",
    r"<channel\|>",
)
_MARK = re.compile(rf"(?P<opening>{'|'.join(_OPENINGS)})|{'|'.join(_CLOSINGS)}|(?P<weak>Here is my response:)", re.I)
_WRAPPER = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|return)\|>")


def without_reasoning(text: str) -> str:
    """Reasoning that never closes takes the rest. One that never opened was begun by the server, in the prompt."""
    kept: list[str] = []
    resumes_at: int | None = 0
    for mark in _MARK.finditer(text):
        if mark["opening"]:
            if resumes_at is not None:
                kept.append(text[resumes_at : mark.start()])
            resumes_at = None
        elif mark["weak"]:
            # Ordinary words, which close only the reasoning that their like opened.
            if resumes_at is None and text.startswith("Here is my thought"):
                resumes_at = mark.end()
        else:
            if resumes_at is not None:
                kept.clear()
            resumes_at = mark.end()
    if resumes_at is not None:
        kept.append(text[resumes_at:])
    return _WRAPPER.sub("", "\n".join(kept))
