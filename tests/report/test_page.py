import math
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from audit.report import drawing, filed_marks
from audit.report.plots import plots_of
from audit.steps.loading import load_protocol
from tests.report.hostile import HOSTILE


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(judged):
    reported = judged.json("report", "--plots", "figures", "--plot-format", "png")
    return reported, judged.read("report.html")


def test_page_needs_nothing_else_and_keeps_text_as_text(judged, report):
    reported, text = report
    page = Page(text)
    assert all(link.startswith("#") for link in page.links)
    assert "http" not in text.replace("http-equiv", "")
    assert "script" not in page.tags
    assert HOSTILE in page.text
    assert str(judged.root) not in text
    assert page.tags.count("svg") == reported["plots"] == len(reported["saved"]) == 4
    assert all((judged.root / file).read_bytes().startswith(b"\x89PNG") for file in reported["saved"])


def test_bands_are_read_from_the_criteria(judged):
    protocol = load_protocol(judged.ledger, judged.ledger.filings["grid"])
    found = [band for each in protocol.predictions.values() for band in filed_marks.bands(protocol, each)]
    assert found == [
        ("fit", "dose", {}, 0.9, 1.1),
        ("curve", None, {}, pytest.approx(1.4), pytest.approx(1.8)),
        ("words", None, {"word": "plain"}, -math.inf, 0),
    ]


def test_plots_follow_from_the_endpoints_kind(judged):
    protocol, verdicts = load_protocol(judged.ledger, judged.ledger.filings["grid"]), judged.study.adjudicate("grid")
    with drawing.style():
        axes = {
            plot.name: plot.figure.axes[0]
            for name in protocol.predictions
            for plot in plots_of(protocol, verdicts, name)
        }
    assert [label.get_text() for label in axes["fit"].get_yticklabels()] == ["dose", "size"]
    assert axes["lattice"].collections[0].get_array().shape == (3, 3)
    assert axes["curve"].get_xscale() == "log"
    plain = [row["value"] for row in verdicts.endpoints["curve"].rows if row["word"] == "plain"]
    assert list(axes["curve"].lines[1].get_ydata()) == plain


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_page_fits_a_phone_in_chromium(report, tmp_path):
    measure = "<script>parent.postMessage(document.documentElement.scrollWidth, '*')</script>"
    (tmp_path / "page.html").write_text(re.sub("<meta http-equiv[^>]*>", "", report[1]) + measure, encoding="utf-8")
    frame = "<script>onmessage = e => document.title = e.data</script><iframe src=page.html width=360></iframe>"
    (tmp_path / "phone.html").write_text(frame, encoding="utf-8")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path}/profile", *(f"--disable-{q}" for q in quiet)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--virtual-time-budget=5000", "--dump-dom", (tmp_path / "phone.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    assert 300 < int(re.search(r"<title>(\d+)", dom)[1]) <= 360


def test_a_file_of_the_users_is_not_overwritten(judged):
    judged.write("mine.html", "<p>My own analysis</p>")
    assert judged.json("report", "-o", "mine.html", status=2)["error"]["code"] == "file-exists"
    assert judged.read("mine.html") == "<p>My own analysis</p>"


def test_edited_records_put_an_alarm_on_the_page(lab):
    lab.judge(lab.coin())
    lab.edit(lab.ledger.run("coin").records, "false", "true")
    lab.audit("report", status=1)
    assert "Verification failed" in lab.read("report.html")
