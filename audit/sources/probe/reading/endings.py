"""How a reply ended, from the many words that servers have for it."""

from typing import Literal

Ending = Literal["normal", "refused", "cut_off"]

# To OpenAI's words, so that one expression serves for every model.
_SYNONYMS = {
    **dict.fromkeys(("", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete"), "stop"),
    **dict.fromkeys(("tool_use", "tool_call", "function_call"), "tool_calls"),
    **dict.fromkeys(("max_tokens", "model_length", "model_context_window_exceeded"), "length"),
}
_REFUSALS = (
    *("refusal", "content_filter", "content_policy_violation", "invalid_prompt", "schema_enforcement_failed"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "sensitive", "guardrail_intervened"),
)


def stop_word(stop: str | None) -> str:
    """A program or a scripted model that gives no reason has simply stopped."""
    said = (stop or "").lower()
    return _SYNONYMS.get(said, said)


def ending_of(stop: str | None) -> Ending:
    """A reason that is not known to be a normal end is not taken for one."""
    word = stop_word(stop)
    if word in ("stop", "tool_calls"):
        return "normal"
    return "refused" if word.startswith(_REFUSALS) else "cut_off"
