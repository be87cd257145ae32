import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from audit.report.page.links import anchor
from tests.report.hostile import HOSTILE


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.ids, self.text = [], [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href", "xlink:href")]
        self.ids += [value for name, value in attrs if name == "id"]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(judged):
    reported = judged.json("report", "--plots", "figures", "--plot-format", "png")
    return reported, judged.read("report.html")


def test_page_needs_nothing_else_and_keeps_text_as_text(judged, report):
    reported, text = report
    page = Page(text)
    assert {link.removeprefix("#") for link in page.links} <= set(page.ids)
    assert len(set(page.ids)) == len(page.ids)
    assert "http" not in text.replace("http-equiv", "")
    assert "script" not in page.tags
    assert HOSTILE in page.text
    assert str(judged.root) not in text
    assert page.tags.count("svg") == reported["plots"] == len(reported["saved"]) == 8
    assert all((judged.root / file).read_bytes().startswith(b"\x89PNG") for file in reported["saved"])


def part(text, start):
    """From one element's id to the end of its article or section."""
    return re.split("</article>|</section>", text[text.index(f'id="{start}"') :])[0]


def test_a_deviation_is_neither_an_unregistered_step_nor_what_followed(lab):
    lab.judge(lab.coin(("> 0.5", "> 0.9")))
    lab.study.note("coin", "Used another coin.", kind="deviation")
    lab.study.note("coin", "It was bent.", kind="explanation")
    assert [row[-2] for row in lab.study.table("deviations").rows] == ["Used another coin."]
    assert not lab.study.table("unregistered").rows
    assert [(each.explained, each.followed) for each in lab.study.failures().failures] == [(["It was bent."], [])]


def test_different_names_have_different_anchors():
    names = [("a", "b"), ("a/b",), ("a.2",), ("é",), ("~C3~A9",), ("%C3%A9",), ("a b",), ('a"<',)]
    anchors = [anchor("run", *each) for each in names]
    assert len(set(anchors)) == len(names)
    assert all(re.fullmatch(r"[\w./~-]+", each, re.ASCII) for each in anchors)


def test_each_state_of_a_protocol_shows_in_its_own_section(lab):
    lab.judge(lab.coin(("> 0.5", "> 0.9")))
    lab.study.note("coin", "The bound was rash.", kind="explanation")
    lab.study.note("coin", "Counted edges.", kind="unregistered")
    amends = "id: mended\namends: {id: coin, reason: A lower bound.}\nlabels: {share: Share of heads}"
    lab.judge(lab.coin(("id: coin", amends)))
    lab.study.note("mended", "Too easy.", kind="inadequate", criterion="above-half")
    for name in ("waiting", "dropped"):
        lab.study.file(lab.coin(("id: coin", f"id: {name}")))
    lab.study.note("dropped", "No time.", kind="withdrawal")
    lab.study.describe(title="Four coins", summary="Are they fair?")
    lab.study.report()
    page = Page(text := lab.read("report.html"))
    assert {link.removeprefix("#") for link in page.links} <= set(page.ids)
    assert re.findall(r"<b>(\d)</b> ([a-z ]+)", text) == [
        ("1", each) for each in ("held", "failed", "not yet run", "withdrawn")
    ]
    assert "<h1>Four coins</h1>" in text
    scoreboard = lab.study.table("scoreboard")
    assert (scoreboard.columns[-2:], scoreboard.rows[-1][-2:]) == (["open", "withdrawn"], [1, 1])
    wanted = {
        "run-coin": ["Why it failed", "The bound was rash.", 'href="#run-mended"', "audit verify --run coin"],
        "run-mended": ["badge held qualified", "Too easy.", "Share of heads, lower end", "Foreknowledge"],
        "run-waiting": ["share.low &gt; 0.5", lab.ledger.filings["waiting"].entry.document],
        "failures": ['href="#run-coin/biased"', "<b>Explanation:</b> The bound was rash."],
        "deviations": ["Unregistered steps", "Counted edges.", 'href="#run-coin"'],
        "timeline": ['href="#run-mended/biased"'],
    }
    assert [(start, words) for start, own in wanted.items() for words in own if words not in part(text, start)] == []


def test_the_terminal_gives_a_criterion_one_line_and_keeps_methods_for_verbose(lab):
    lab.judge(lab.coin(("of: heads", "of: heads, bootstrap: 200")))
    lines = lab.audit("adjudicate", "--run", "coin").stdout.splitlines()
    assert lines[0] == "coin: 1 held (prospective, 200 records)"
    assert re.fullmatch(r"  pass  above-half: share.low = 0.\d+ is above 0.5", lines[-1])
    assert "200 bootstrap draws" in lab.audit("adjudicate", "--run", "coin", "--verbose").stdout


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
    lab.judge(lab.coin(("id: coin", "id: other"), ("200", "201")))
    lab.edit(lab.ledger.run("coin").records, "false", "true")
    lab.audit("report", status=1)
    assert "Verification failed" in (text := lab.read("report.html"))
    assert "This does not verify" in part(text, "run-coin")
    assert not re.search('badge (held|pass)"', part(text, "run-coin"))
    assert 'badge held"' in part(text, "run-other")
