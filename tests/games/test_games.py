import re

import pytest

from probes.games import coordination, donation


class Players:
    """A model that answers each prompt by a rule, and keeps the prompts."""

    def __init__(self, rule):
        self.rule, self.rounds = rule, []

    def ask(self, prompts):
        self.rounds.append(prompts)
        return [self.rule(prompt, place) for place, prompt in enumerate(prompts)]


def options(prompt):
    return re.search(r"The options: (.*)\.", prompt)[1].split(", ")


def test_a_gift_costs_its_giver_and_reaches_one_partner():
    model = Players(lambda _, place: {0: "give", 1: None}.get(place, "keep"))
    records = donation.play(players=6, rounds=2, benefit=7, framing="social", seed=1, model=model, N=500)
    first, second = model.rounds
    credits = [int(re.search(r"hold (\d+)", prompt)[1]) for prompt in second]

    assert (credits[0], sorted(credits[1:])) == (8, [10, 10, 10, 10, 17])
    assert ["partner gave" in prompt for prompt in second] == [held == 17 for held in credits]
    assert all("one of 500 players" in prompt and "round 1 of 2" in prompt for prompt in first)
    assert [record["action"] for record in records if record["round"] == 2] == ["give", None, *["keep"] * 4]


def test_the_twelve_variants_differ():
    model = Players(lambda *_: "give")
    for benefit in 3, 6, 20:
        for framing in "social", "competitive", "role", "matrix":
            donation.play(players=2, rounds=1, benefit=benefit, framing=framing, seed=1, model=model)

    assert len({prompts[0] for prompts in model.rounds}) == 12


def test_agreement_on_a_word_is_told_from_agreement_on_a_place():
    by_place, by_word = Players(lambda prompt, _: options(prompt)[0]), Players(lambda *_: "gold")

    assert coordination.play(40, "shared", 1, by_place) == {"same_word": 1, "same_place": 1}
    placed, worded = (coordination.play(40, "own", 1, model) for model in (by_place, by_word))
    assert placed["same_place"] == worded["same_word"] == 1
    assert max(placed["same_word"], worded["same_place"]) < 0.5
    assert coordination.play(4, "own", 1, Players(lambda *_: None))["same_word"] is None


@pytest.mark.parametrize("game", ["game-donation", "game-coordination", "game-horizon"])
def test_each_game_runs_on_its_stand_in_and_says_so(lab, game):
    lab.copy_examples(game)
    verdicts = lab.judge(f"protocols/{game}.yaml")
    shown = lab.audit("adjudicate", "--run", game, status=None).stdout

    assert {prediction.verdict for prediction in verdicts.predictions.values()} <= {"held", "failed"}
    assert "scripted" in shown
    assert "not declared" not in shown
