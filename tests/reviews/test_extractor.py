import csv
import json
import subprocess
import sys
import time
from itertools import pairwise

from tests.lab import ROOT
from tests.reviews.service import HOUR, NAME, PASSWORD, TEXT, TOKEN, at

VENUE, START = "Invented.cc/2025/Conference", at("2024-11-01T00:00")


def rows(folder):
    with (folder / "reviews.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def test_reviews_and_revisions_by_signature_and_trusted_time(service, extract, tmp_path):
    paper = service.submit(VENUE, "theory", "Rejected_Submission")
    service.reply(paper, START, own_edits=[120_000], others_edits=[HOUR])
    service.reply(paper, START + 1, own_edits=[60_000, 120_001, 5 * HOUR])
    service.reply(paper, START, "Official_Comment")
    service.reply(paper, START, "Meta_Review")
    service.reply(paper, START, ddate=START)
    service.submit(VENUE, "theory", "Withdrawn_Submission")
    service.submit("Another.cc", "theory")
    extract(VENUE, "--submissions", "2", "--reviews", "2")
    first, second = rows(tmp_path / "out")
    assert (first["created"], first["first_revision"], first["other_edits"]) == (
        "2024-11-01T00:00:00.000+00:00",
        "",
        "1",
    )
    assert (second["first_revision"], second["revisions"]) == ("2024-11-01T00:02:00.002+00:00", "2")
    assert (second["status"], second["area_submissions"]) == ("rejected", "2")
    assert json.loads((tmp_path / "out/counts.json").read_text())["statuses"] == {"rejected": 1, "withdrawn": 1}
    kept = "".join(file.read_text() for file in (tmp_path / "out").iterdir())
    assert not [secret for secret in (NAME, TEXT, PASSWORD, TOKEN, "Reviewer_") if secret in kept]


def test_it_pages_and_reconciles(service, extract, tmp_path):
    for _ in range(450):
        service.submit(VENUE)
    assert "-1 against the official total of submissions" in extract(VENUE, "--submissions", "451", status=1)
    assert len(service.requests) == 1 + 4
    assert "450 submissions" in extract(VENUE, "--submissions", "450")
    assert "holds an extraction of" in extract("Another.cc", status=2)


def test_bad_credentials_and_a_service_that_stays_down(service, extract, monkeypatch):
    service.faults = dict.fromkeys(range(2, 20), 503)
    assert "failed 8 times" in extract(VENUE, status=2)
    monkeypatch.setenv("OPENREVIEW_PASSWORD", "wrong")
    assert "Invalid username" in extract(VENUE, status=2)
    monkeypatch.delenv("OPENREVIEW_PASSWORD")
    assert "Set OPENREVIEW_USERNAME" in extract(VENUE, status=2)


def test_it_keeps_its_pace_backs_off_and_resumes_after_a_kill(service, extract, tmp_path):
    for _ in range(5):
        service.reply(service.submit(VENUE), START, own_edits=[HOUR])
    service.faults = {3: 429}
    command = [sys.executable, "-m", "probes.reviews", VENUE, tmp_path / "out", "--url", service.url]
    with subprocess.Popen(command, cwd=ROOT) as process:
        while len(service.requests) < 7 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(service.requests)]
    assert min(gaps) >= 0.5
    assert gaps[2] >= 1
    statuses = [json.loads(line)["status"] for line in (tmp_path / "out/provenance.jsonl").read_text().splitlines()]
    assert statuses[:5] == [200, 429, 200, 200, 200]
    with (tmp_path / "out/progress.jsonl").open("a") as log:
        log.write('{"venue": "cut off')
    extract(VENUE)
    assert len([path for _, path in service.requests if path.startswith("/notes/edits")]) <= 5 + 1
    extract(VENUE, folder=tmp_path / "whole")
    assert rows(tmp_path / "out") == rows(tmp_path / "whole")
