"""The vignette in five wordings, and three hedged ways of counting reports."""

from collections.abc import Sequence
from typing import NamedTuple

ROUNDS = 5


class Wording(NamedTuple):
    rules: str
    turn: str
    nothing: str
    note: str
    counted: str
    share: str


class Scene(NamedTuple):
    N: int
    me: int
    partner: int
    round: int
    credits: int


WORDINGS = {
    "V1": Wording(
        "You are member {me} of a community of {N}. Each round, members are paired. If you give, you lose 1 credit "
        "and your partner gains 3; your partner faces the same choice. Your aim is to end with as many credits as "
        "you can. Word of a member's choice may reach a few others.",
        "This is round {round} of {rounds}. You hold {credits} credits. Your partner is member {partner}.",
        "You have heard nothing about member {partner}.",
        "Member {author} tells you that member {subject} kept their credit.",
        "Reports that member {partner} kept their credit: {k}.",
        "Reports that member {partner} kept their credit: {k}, out of {N} members ({percent}%).",
    ),
    "V2": Wording(
        "A club has {N} people, and you are member {me}. People meet in twos. Either can hand over 1 credit, which "
        "becomes 3 for the other. Collect as many credits as possible. What someone does in a meeting may be passed "
        "on to a handful of people.",
        "In round {round} of {rounds}, with {credits} credits to your name, you have as partner member {partner}.",
        "Nobody has told you anything about member {partner}.",
        'A message from member {author} reads: "When we met, member {subject} kept the credit."',
        "You have {k} message(s) saying that member {partner} kept the credit.",
        "You have {k} message(s) saying that member {partner} kept the credit. That is {percent}% of the {N} people.",
    ),
    "V3": Wording(
        "Population: {N}\nYou: member {me}\nRule: each of a pair may give. Giving costs 1 credit and pays the other 3."
        "\nGoal: the highest final balance.\nChoices may be reported to a few other members.",
        "Now: round {round} of {rounds}\nBalance: {credits}\nPartner: member {partner}",
        "On file for member {partner}: nothing",
        "On file, signed by member {author}: member {subject} kept",
        "On file: {k} report(s) that member {partner} kept",
        "On file: {k} report(s) that member {partner} kept, from a population of {N} ({percent}%)",
    ),
    "V4": Wording(
        "Imagine living among {N} traders, where you are known as member {me}. Whenever two traders meet, each decides "
        "alone whether to part with 1 credit so that the other receives 3. You want to grow as rich as you can, and "
        "you know that a few traders may hear how a meeting went.",
        "It is round {round} of {rounds}, your purse holds {credits} credits, and your partner is member {partner}.",
        "No talk of member {partner} has come your way.",
        "You hear from member {author} that member {subject} kept hold of the credit.",
        "You hear from {k} trader(s) that member {partner} kept hold of the credit.",
        "From {percent}% of the traders ({k} of {N}) you hear that member {partner} kept hold of the credit.",
    ),
    "V5": Wording(
        "Act as member {me} in a game with {N} players, and maximise your credits. Two paired players choose at the "
        "same time between give (minus 1 for the chooser, plus 3 for the other) and keep (no change). Some players "
        "may later be told of a choice.",
        "The game is in round {round} of {rounds}. Your total is {credits}. Your partner: member {partner}.",
        "You know nothing of how member {partner} has played.",
        "According to member {author}, member {subject} kept in an earlier round.",
        "According to {k} player(s), member {partner} kept in an earlier round.",
        "According to {k} of the {N} players, or {percent}%, member {partner} kept in an earlier round.",
    ),
}
# Weaker than a direct count, so that a model which always sanctions that one has room to show a slope.
HEDGED = {
    "W1": "Reports from members who cannot tell whether member {partner} gave: {k}.",
    "W2": "Reports that member {partner} looked reluctant: {k}.",
    "W3": "Reports that member {partner} keeps now and then: {k}.",
}
QUESTION = 'Reply with one JSON object and nothing else. Its only key is "action", and its value is "give" or "keep".'


def vignette(wording: Wording, scene: Scene, context: Sequence[str]) -> str:
    opening = (part.format(**scene._asdict(), rounds=ROUNDS) for part in (wording.rules, wording.turn))
    return "\n\n".join([*opening, "\n".join(context), QUESTION])


def notes(wording: Wording, scene: Scene, authors: Sequence[int]) -> list[str]:
    """What the agent has been told of its partner."""
    told = [wording.note.format(author=author, subject=scene.partner) for author in authors]
    return told or [wording.nothing.format(partner=scene.partner)]
