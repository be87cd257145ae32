"""The field study's protocols, from the service to the verdict, on invented reviews whose answers are known."""

import csv
import statistics

import pytest
from scipy import stats

from tests.reviews.service import HOUR, at

CONFERENCE, INCIDENT = "ICLR.cc/2025/Conference", "ICLR.cc/2026/Conference"
DEADLINE, DAY = at("2024-11-04T12:00"), 24 * HOUR
PAPERS = {f"area {number}": 20 + number for number in range(12)}
# Of the ten reviews of each paper one is late, three are revised, and so many are in the last 72 hours.
CROWDED = {area: 3 + number // 2 for number, area in enumerate(PAPERS)}
DELAYS = (2, 20, 30)


@pytest.fixture
def field(lab):
    lab.copy_examples("reviews-*")
    return lab


def conference(service):
    for area, papers in PAPERS.items():
        for _ in range(papers):
            paper = service.submit(CONFERENCE, area)
            # Each edge of the window has a review on it, or a millisecond past it.
            times = [DEADLINE + 1, DEADLINE, *[DEADLINE - 72 * HOUR + 1] * (CROWDED[area] - 1)]
            times += [DEADLINE - 72 * HOUR] * (9 - CROWDED[area])
            for number, created in enumerate(times):
                service.reply(paper, created, own_edits=[DELAYS[number] * DAY] if number < len(DELAYS) else [])


def values(verdicts, name):
    return [row["value"] for row in verdicts["endpoints"][name]["rows"]]


def test_both_halves_give_what_was_built_in_and_the_sealed_one_opens_once(service, extract, field):
    conference(service)
    extract(CONFERENCE, folder=field.root / "iclr")
    field.audit("seal", "areas", "iclr/reviews.csv", "--holdout", 0.5, "--by", "area")
    seen = []
    for protocol, half in {"reviews-development": "development", "reviews-validation": "sealed"}.items():
        field.audit("file", f"protocols/{protocol}.yaml")
        field.audit("import", protocol, f"areas.{half}.csv")
        verdicts = field.json("adjudicate", "--run", protocol)
        areas = sorted({row["area"] for row in csv.DictReader(field.read(f"areas.{half}.csv").splitlines())})
        shares, sizes = [CROWDED[area] / 9 for area in areas], [PAPERS[area] for area in areas]
        seen += areas

        assert values(verdicts, "late") == [pytest.approx(0.1)]
        assert values(verdicts, "revision") == [pytest.approx(0.3)]
        assert values(verdicts, "clustering") == [pytest.approx(statistics.fmean(shares, sizes))]
        assert values(verdicts, "gradient") == [pytest.approx(stats.spearmanr(shares, sizes).statistic)]
        assert values(verdicts, "delay") == [pytest.approx(20)]
        assert {each["verdict"] for each in verdicts["predictions"].values()} == {"held"}
    assert sorted(seen) == sorted(PAPERS)
    assert "look 1 of 1" in field.audit("adjudicate", "--run", "reviews-validation").stdout

    field.write("again.yaml", field.read("protocols/reviews-validation.yaml").replace("id: reviews-", "id: second-"))
    field.audit("file", "again.yaml")
    assert "no-look-left" in field.audit("import", "second-validation", "areas.sealed.csv", "--json", status=3).output


def test_the_sharpest_week_and_the_incident_windows(service, extract, field):
    starts = {"2025-11-10T23:59": 200, "2025-11-11T00:00": 100, "2025-11-28T00:00": 50}
    for number in range(400):
        paper = service.submit(CONFERENCE)
        service.reply(paper, DEADLINE - (30 * DAY if number % 4 == 0 else number * 60_000), own_edits=[DAY])
        service.reply(service.submit("TMLR"), DEADLINE + number * DAY)
    for start, reviews in starts.items():
        for number in range(reviews):
            service.reply(service.submit(INCIDENT), at(start), own_edits=[DAY] * (number == 0), others_edits=[DAY])
    folders = {CONFERENCE: "2025", INCIDENT: "2026", "TMLR": "tmlr"}
    for venue, folder in folders.items():
        extract(venue, folder=field.root / folder)
    field.audit("file", "protocols/reviews-venues.yaml")
    field.audit("import", "reviews-venues", *(f"{folder}/reviews.csv" for folder in folders.values()))
    verdicts = field.json("adjudicate", "--run", "reviews-venues")
    week, windows = (verdicts["endpoints"][name]["rows"] for name in ("week", "windows"))

    assert {row["venue"]: row["value"] for row in week} == {CONFERENCE: 0.75, INCIDENT: 300 / 350, "TMLR": 8 / 400}
    assert {row["window"]: row["n"] for row in windows} == {"clean": 200, "ambiguous": 100, "post-incident": 50}
    assert {each["verdict"] for each in verdicts["predictions"].values()} == {"held"}
