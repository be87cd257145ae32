"""The docs' commands exist, their links lead somewhere, and their sessions give the output shown."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from audit.cli import main
from tests.lab import ROOT, Lab

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


def follow(lab, page):
    """Write each block that starts with a file's name, and run each console block. `...` stands for any text."""
    for language, text in blocks(page):
        if named := re.match(r"# ([\w/]+\.\w+)\n", text):
            lab.write(named[1], text)
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.M) if language == "console" else ():
            program, *arguments = shlex.split(line)
            if program == "python":
                output = subprocess.check_output([sys.executable, *arguments], cwd=lab.root, encoding="utf-8")
            else:
                result = lab.audit(*arguments, status=3 if shown.startswith("refused") else 0)
                output = result.stdout or result.stderr
            pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
            assert re.fullmatch(pattern, output.strip(), re.S), f"{page}: {line}\n{output}"


def test_a_reader_can_follow_the_manual_from_the_readme(tmp_path):
    lab = Lab(tmp_path, None)
    for page in ("README.md", "docs/commands.md", "docs/reporting.md"):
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
