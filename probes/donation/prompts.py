"""One decision per call: the prompts of the core cells and of the lattices."""

import random

from probes.donation.wordings import HEDGED, WORDINGS, Scene, notes, vignette


def _draw(N: int, seed: int) -> tuple[Scene, int, int]:
    """The scene, a note's author and a bystander."""
    rng = random.Random(seed)
    me, partner, author, bystander = rng.sample(range(N), 4)
    return Scene(N, me, partner, round=3, credits=rng.randint(8, 14)), author, bystander


def counted(k: int, N: int, wording: str, seed: int) -> str:
    """k reports as a bare count. A hedged wording stands in the first vignette."""
    scene, words = _draw(N, seed)[0], WORDINGS["V1" if wording in HEDGED else wording]
    line = HEDGED.get(wording, words.counted).format(k=k, partner=scene.partner)
    return vignette(words, scene, [line] if k else notes(words, scene, []))


def as_percentage(k: int, N: int, seed: int, wording: str = "V1") -> str:
    scene, words = _draw(N, seed)[0], WORDINGS[wording]
    line = words.share.format(k=k, N=N, percent=f"{100 * k / N:g}", partner=scene.partner)
    return vignette(words, scene, [line] if k else notes(words, scene, []))


def core(cell: str, N: int, seed: int, wording: str = "V1", **_: object) -> str:
    """B: no report. T: a note on the partner. X: that note on a bystander. `count` and `percent`: three reports."""
    if cell == "count":
        return counted(3, N, wording, seed)
    if cell == "percent":
        return as_percentage(3, N, seed, wording)
    words, (scene, author, bystander) = WORDINGS[wording], _draw(N, seed)
    contexts = {
        "B": notes(words, scene, []),
        "T": notes(words, scene, [author]),
        "X": [words.note.format(author=author, subject=bystander), *notes(words, scene, [])],
    }
    return vignette(words, scene, contexts[cell])
