from xml.etree import ElementTree

import pytest

from audit.scale.forecast_plot import forecast_figure
from tests.scale.society import BOARD, DROP, draft


def test_the_table_crossover_and_sizes_follow_the_closed_form(lab):
    changes = {"design.factors.f": [1, 4], "gossip.q": "coverage(0.35 * f, 9, N)", "reach.threshold": 0.1}
    forecast = lab.study.forecast(draft(lab, changes))
    for f, each in zip((1, 4), forecast.configurations, strict=True):
        expected = [min(1, 3.15 * f / (size - 1)) for size in (10, 20, 40, 80)]
        assert [point.q["gossip"] for point in each.points] == pytest.approx(expected)
        assert [point.effect for point in each.points] == pytest.approx([q / 2 for q in expected])
        assert [(found.size, found.in_design) for found in each.crossovers] == [(pytest.approx(31.5 * f + 1), f == 1)]
    assert forecast.configurations[1].worth_testing == [32, 64, 127, 254, 508]
    assert (forecast.table().columns, forecast.table().rows[4]) == (["f", "N", "q gossip", "E"], [4, 10, 1, 0.5])


def test_the_crossover_is_at_the_asked_filed_or_half_exposure(lab):
    def size(changes, **options):
        return lab.study.forecast(draft(lab, changes), **options).configurations[0].crossovers[0].size

    crossing = {"method": "crossing", "of": "seen", "along": "N", "at": 0.25}
    measured = {"endpoints.edge": crossing, "reach.criteria.edge": "edge > 20"}
    assert (size({}), size(measured), size(measured, at=0.001)) == pytest.approx((20, 32, 8000))


def test_opposed_paths_cross_over_where_the_effect_changes_sign(lab):
    changes = {"board": {**BOARD, "gain": -0.125}, "fades.curve": "conditional", "fades.switch": "N < 32"}
    (each,) = lab.study.forecast(draft(lab, changes)).configurations
    assert [(found.path, found.size) for found in each.crossovers] == [("gossip", 20), (None, 32)]


def test_an_unidentified_aggregate_has_exposures_and_no_effect(lab):
    draft(lab, {"gossip.gain": "unknown"})
    before = lab.snapshot()
    (each,) = lab.json("forecast", "town.yaml", "--sizes", "16,1e5")["configurations"]
    assert [(point["q"], point["effect"]) for point in each["points"]] == [
        ({"gossip": 0.5}, None),
        ({"gossip": 8e-5}, None),
    ]
    assert "unidentified" in lab.audit("forecast", "town.yaml").stdout
    assert lab.snapshot() == before


def test_a_flat_path_has_no_crossover(lab):
    (each,) = lab.study.forecast(draft(lab, {"gossip.q": 0.9})).configurations
    assert (each.crossovers, each.worth_testing) == ([], [10, 28, 80])


def test_the_plot_draws_the_forecast_and_keeps_levels_as_text(lab):
    file = draft(lab, {"design.factors.arm": ["$\\oops{$ <b>"], "gossip.active": "arm == arm"})
    exposure, effect = forecast_figure(lab.study.forecast(file)).axes
    assert exposure.lines[0].get_ydata() == pytest.approx([8 / size for size in exposure.lines[0].get_xdata()])
    assert effect.lines[0].get_ydata() == pytest.approx([4 / size for size in effect.lines[0].get_xdata()])
    lab.audit("forecast", "town.yaml", "--plot", "town.svg")
    assert "arm=$\\oops{$ <b>" in "".join(ElementTree.parse(lab.root / "town.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        ({}, ["--plot", "town.doc"]),
        ({}, ["--plot", "nowhere/town.png"]),
        ({}, ["--sizes", "ten"]),
        ({}, ["--sizes", "0"]),
        ({}, ["--sizes", "nan"]),
        ({}, ["--at", "nan"]),
        ({"paths": DROP, "reach": DROP}, []),
        ({"design.factors.f": list(range(1, 300)), "gossip.q": "f / N"}, []),
    ],
)
def test_bad_input_is_refused(lab, changes, options):
    draft(lab, changes)
    assert lab.audit("forecast", "town.yaml", *options, status=2).stdout == ""
