"""The docs' commands exist, their links lead somewhere, and their sessions give the output shown."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from audit.cli import main
from tests.lab import ROOT, Lab

PAGES = [*ROOT.glob("*.md"), *(page for page in ROOT.glob("docs/**/*.md") if page.parent.name != "reference")]
HOW_TO = [page for page in sorted(ROOT.glob("docs/how-to/*.md")) if "```console" in page.read_text(encoding="utf-8")]


def status_of(shown):
    return 3 if shown.startswith("refused") else 1 if re.match(r"failed +hashes", shown) else 0


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


def follow(lab, page):
    """Write each block that is given a file's name, and run each console block. `...` stands for any text."""
    source = (ROOT / page).read_text(encoding="utf-8")
    for name, text in re.findall(r"^Save this as `(.*?)`:\n\n```text\n(.*?)^```", source, re.S | re.M):
        lab.write(name, text)
    for language, text in blocks(page):
        if named := re.match(r"# ([\w/-]+\.\w+)\n", text):
            lab.write(named[1], text)
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.M) if language == "console" else ():
            command, _, target = line.partition(" > ")
            program, *arguments = shlex.split(command)
            if program == "cd":
                lab, output = Lab(lab.root / arguments[0], None), ""
            elif program == "python":
                output = subprocess.check_output([sys.executable, *arguments], cwd=lab.root, encoding="utf-8")
            else:
                result = lab.audit(*arguments, status=status_of(shown))
                output = result.stdout or result.stderr
            if target:
                lab.write(target, output)
                continue
            pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
            assert re.fullmatch(pattern, output.strip(), re.S), f"{page}: {line}\n{output}"


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorials/*.md")), ids=lambda page: page.stem)
def test_a_tutorial_runs_as_written_in_an_empty_folder(page, tmp_path):
    follow(Lab(tmp_path, None), page)


@pytest.mark.parametrize("page", HOW_TO, ids=lambda page: page.stem)
def test_a_how_to_page_runs_as_written(page, tmp_path):
    lab, text = Lab(tmp_path, None), page.read_text(encoding="utf-8")
    if "inspect_ai" in text:
        pytest.importorskip("inspect_ai")
    if "tutorials/first-study.md" in text:
        follow(lab, "docs/tutorials/first-study.md")
    follow(lab, page)


def test_a_reader_can_follow_the_manual_from_the_readme(tmp_path):
    lab = Lab(tmp_path, None)
    for page in ("README.md", "docs/commands.md"):
        follow(lab, page)
    assert len(lab.read("coin.yaml").splitlines()) <= 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist_and_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"(?:^\$ |^|`)audit ([a-z]+)\b([^`\n#|>]*)", text.removeprefix("# audit"), re.M):
        command = main.get_command(click.Context(main), name)
        assert set(re.findall(r" (--[\w-]+)", rest)) <= {
            "--help",
            *(flag for each in command.params for flag in each.opts + each.secondary_opts),
        }
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
