import cmath
import math

import numpy as np
import pytest

from probes.encodings import agents
from probes.encodings.fields import FAMILIES, OFFSETS, Field, controlled, panel_digest, rounded
from probes.encodings.prompts import ENCODINGS, encode
from sims.oscillators import CENTERS, initial_phases, moments, peer_counts
from tests.encodings.helpers import Direct, released

FIELDS = np.vstack([peer_counts(initial_phases(17, 3)) / 16, np.eye(24)[[0, 23]], np.full(24, 1 / 24)])


def prompt(encoding, field=FIELDS[0]):
    return encode(field[None], encoding)[0]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_field_gives_a_prompt_of_one_length_that_states_its_moments(encoding):
    prompts = encode(FIELDS, encoding)
    assert len(set(map(len, prompts))) == 1
    for text, field in zip(prompts, FIELDS, strict=True):
        z = [
            sum(h * cmath.exp(1j * m * (-math.pi + (b + 0.5) * math.pi / 12)) for b, h in enumerate(field))
            for m in (1, 2)
        ]
        assert list(agents.read(text)) == pytest.approx(z, abs=1e-5)


def test_only_description_heading_and_payload_vary():
    assert len({(lines[0], *lines[2:9]) for lines in (prompt(encoding).split("\n") for encoding in ENCODINGS)}) == 1


def test_payload_lines():
    field = np.eye(24)[12]
    assert "moment_1_cos: +0.991445\nmoment_1_sin: +0.130526\nmoment_2_cos: +0.965926\n" in prompt("moments", field)
    assert "| 3 | +0.923880 | +0.382683 |\n" in prompt("table", field)
    assert "bin 11 center -0.130900 share 0.000000\nbin 12 center +0.130900 share 1.000000\n" in prompt(
        "centers", field
    )
    assert "bin 12 from [+0.000000, +0.261799) share 1.000000\n" in prompt("intervals", field)
    assert "-0.000000" not in prompt("moments", FIELDS[-1])


def test_lengths_of_the_variants_and_controls():
    size = {encoding: len(prompt(encoding)) for encoding in ENCODINGS}
    assert prompt("padded").startswith(prompt("moments"))
    assert size["padded"] == math.ceil((size["centers"] + size["intervals"]) / 2)
    assert size["compact"] < size["moments"] < size["positions"] < size["indexed"] < size["centered"] < size["centers"]


def test_the_indifferent_agent_answers_alike_under_every_encoding_and_the_sensitive_one_does_not():
    def answers(agent):
        return {tuple(Direct(agent).ask(encode(FIELDS, e) * 5)) for e in ("moments", "centers", "intervals", "padded")}

    assert (len(answers(agents.indifferent)), len(answers(agents.sensitive))) == (1, 4)


def test_published_offsets():
    assert OFFSETS[[18, 19, 26, 35]] == pytest.approx(
        [0.126277469898986, 0.252363301580937, 1.459132129739855, 3.060726315293831], abs=1e-14
    )
    assert (OFFSETS[::-1] == -OFFSETS).all()


def test_released_field_hashes_and_panel_digest(shared):
    rows = released(shared, "replay_fields.csv")
    fields = [Field.of(int(row[f"n{b:02}"]) for b in range(24)) for row in rows]
    assert [field.digest for field in fields] == [row["physical_hash"] for row in rows]
    assert panel_digest(fields) == "f867ea99b9fe4e803034c7d1aed3d7a6012910d569bb64a38d59627688e1c224"


@pytest.mark.parametrize(
    ("profile", "peaks", "kappa"),
    [
        ("peak:2", {0: 1}, 2),
        ("anchor", {0: 1}, 9),
        ("bimodal", {-1: 0.5, 1: 0.5}, 6),
        ("asymmetric", {-1: 0.75, 1: 0.25}, 6),
        ("antipodal", {0: 0.5, math.pi: 0.5}, 6),
        ("imbalance:-0.1", {0: 0.4, math.pi: 0.6}, 6),
    ],
)
def test_dense_fields_have_the_moments_of_their_von_mises_mixture(profile, peaks, kappa):
    from scipy.special import iv

    field = controlled(profile, 7)
    expected = [
        iv(m, kappa) / iv(0, kappa) * sum(w * cmath.exp(1j * m * (OFFSETS[7] + at)) for at, w in peaks.items())
        for m in (1, 2, 3)
    ]
    assert moments(field.masses) == pytest.approx(expected, abs=1e-6)
    assert field.peers == 240


def test_rounding_gives_spare_peers_to_the_largest_remainders_and_ties_to_the_lower_bin():
    masses = np.zeros(24)
    masses[[2, 5, 9, 20]] = 0.15, 0.35, 0.1, 0.4
    assert (rounded(Field(masses, 240), 4).masses * 4)[[2, 5, 9, 20]].tolist() == [1, 1, 0, 2]
    assert [controlled(profile, 4).peers for profile in ("sparse-peak", "sparse-antipodal")] == [8, 16]


@pytest.mark.parametrize(("split", "unpaired"), [("8:8", 0), ("9:7", 2), ("10:6", 4)])
def test_sampled_fields_are_mirrored_pairs_and_an_excess_near_the_offset(split, unpaired):
    counts = [controlled(f"sampled:{split}:{realization}", 25).masses * 16 for realization in range(6)]
    excess = [np.maximum(row - np.roll(row, 12), 0) for row in counts]
    assert {row.sum() for row in excess} == {unpaired}
    assert sum(row @ np.cos(CENTERS - OFFSETS[25]) for row in excess) >= 0.7 * 6 * unpaired
    assert len({tuple(row) for row in counts}) == 6


def test_unknown_names_list_the_known_ones():
    with pytest.raises(ValueError, match="centers, intervals"):
        prompt("centres")
    with pytest.raises(ValueError, match=", ".join(FAMILIES)):
        controlled("trimodal", 0)
    with pytest.raises(ValueError, match="0 to 35"):
        controlled("anchor", -1)
