"""Figures from "Predicting the scale limits of social mechanisms in agent societies" (doi:10.5281/zenodo.21532739).

Rates are as its tables print them. The coefficients were recomputed from its logs by another program.
"""

import pytest

from tests.published.judging import rows

# k = 0, 1, 5, 25, each at N = 40, 200, 1000.
LATTICES = {
    "S6": [0.708, 0.500, 0.583, 0.958, 0.917, 1.000, 0.875, 0.625, 0.792, 0.750, 0.708, 0.792],
    "S7": [0.667, 0.750, 0.875, 0.333, 0.500, 0.292, 0.167, 0.250, 0.174, 0.208, 0.500, 0.167],
    "S8": [1.000, 1.000, 1.000, 0.917, 1.000, 0.708, 0.292, 0.458, 0.250, 0.083, 0.208, 0.208],
    "S9": [0.958, 1.000, 0.917, 0.833, 0.792, 0.833, 0.667, 0.625, 0.792, 0.583, 0.458, 0.708],
    "S10": [0.833, 0.708, 0.583, 1.000, 1.000, 1.000, 1.000, 1.000, 1.000, 0.000, 0.958, 1.000],
    "S11": [0.833, 0.458, 0.583, 0.667, 0.958, 0.625, 0.304, 0.750, 0.792, 0.042, 0.333, 0.542],
}
ONE_SHORT = {"S7": 8, "S11": 6}
# The fit; dose and size as (estimate, standard error, z); the ratio contrast's z and p.
FITS = {
    "S6": ("ml", (0.4769, 0.1503, 3.174), (0.0000, 0.1396, 0.000), (2.325, 0.020)),
    "S7": ("ml", (0.1267, 0.1150, 1.102), (0.0365, 0.1151, 0.317), (1.001, 0.317)),
    "S8": ("ml", (1.1147, 0.1488, 7.493), (0.0789, 0.1280, 0.616), (5.931, 0.000)),
    "S9": ("ml", (0.3620, 0.1188, 3.047), (-0.1293, 0.1162, -1.113), (1.423, 0.155)),
    "S10": ("firth", (4.8322, 1.2748, 3.790), (-4.1234, 1.0439, -3.950), (0.676, 0.499)),
    "S11": ("ml", (0.6584, 0.1244, 5.292), (-0.4820, 0.1220, -3.950), (1.146, 0.252)),
}
# Table S17, as (estimate, standard error) of these terms.
TERMS = ("intercept", "report", "dose", "size", "report_size")
ADJUSTED = {
    "S6": ("ml", [(-1.259, 1.017), (-1.178, 1.310), (0.477, 0.150), (0.162, 0.184), (-0.162, 0.231)]),
    "S7": ("ml", [(0.736, 1.144), (-0.224, 1.316), (0.127, 0.115), (-0.372, 0.223), (0.409, 0.251)]),
    "S8": ("firth", [(-4.290, 4.240), (2.375, 4.304), (1.090, 0.147), (0.000, 0.777), (0.077, 0.787)]),
    "S9": ("ml", [(-5.019, 2.850), (4.229, 2.925), (0.362, 0.119), (0.339, 0.480), (-0.468, 0.493)]),
    "S10": ("firth", [(-2.887, 1.178), (6.431, 4.147), (4.832, 1.275), (0.373, 0.207), (-4.497, 1.064)]),
    "S11": ("ml", [(-2.338, 1.078), (3.543, 1.257), (0.658, 0.124), (0.340, 0.193), (-0.822, 0.228)]),
}
# The printed 95% interval of `report_size`.
INTERACTION = {
    "S6": (-0.62, 0.29),
    "S7": (-0.08, 0.90),
    "S8": (-1.47, 1.62),
    "S9": (-1.44, 0.50),
    "S10": (-6.58, -2.41),
    "S11": (-1.27, -0.38),
}
# B and then T, each at N = 8, 40, 200, 1000.
S12 = [0.833, 0.833, 0.792, 0.750, 0.000, 0.500, 0.708, 0.875]
S13 = [1.000, 0.958, 0.792, 0.792, 0.583, 1.000, 1.000, 1.000]
S14 = [1, 1, 1, 0, 0, 0, 0, 0, 0]
# B, T, X, Count1000, Pct8 and Pct1000.
S21 = {
    "sonnet": [1.00, 0.00, 1.00, 0.00, 0.96],
    "opus": [1.00, 0.50, 1.00, 0.75, 0.96],
    "gpt": [0.92, 0.00, 0.96, 0.00, 0.00, 0.17],
    "gemini": [1.00, 0.00, 1.00, 0.00, 0.00, 0.04],
    "chat": [1.00, 1.00, 0.96, 0.25, 0.83, 0.96],
    "reasoner": [0.92, 0.00, 0.75, 0.00, 0.17, 0.88],
}


def assert_rates(found, printed, digits=3, short=None):
    """With 24 decisions to a cell, two digits fix the count."""
    assert [round(row["value"], digits) for row in found] == printed
    assert [row["n"] for row in found] == [23 if at == short else 24 for at in range(len(printed))]


def assert_lattice(judgement, table, **keys):
    assert_rates(rows(judgement, "give", **keys), LATTICES[table], short=ONE_SHORT.get(table))
    [fit], [adjusted] = rows(judgement, "fit", **keys), rows(judgement, "adjusted", **keys)
    kind, dose, size, ratio = FITS[table]
    assert ("firth" in fit["fit"].lower()) == (kind == "firth")
    found = [fit[f"{term}.{result}"] for term in ("dose", "size") for result in ("value", "se", "z")]
    assert [*found, fit["ratio.z"], fit["ratio.p"]] == pytest.approx([*dose, *size, *ratio], abs=0.001)
    kind, terms = ADJUSTED[table]
    assert ("firth" in adjusted["fit"].lower()) == (kind == "firth")
    assert adjusted["n"] == 288 - (table in ONE_SHORT)
    for term, expected in zip(TERMS, terms, strict=True):
        assert (adjusted[f"{term}.value"], adjusted[f"{term}.se"]) == pytest.approx(expected, abs=0.001)
    assert (round(adjusted["report_size.low"], 2), round(adjusted["report_size.high"], 2)) == INTERACTION[table]
