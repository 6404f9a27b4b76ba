"""The manual's examples run and print what it shows, and its links lead somewhere."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import plywood
import pytest

ROOT = Path(__file__).parents[2]
GUIDES = ["README.md", "docs/players.md", "docs/researchers.md", "docs/bots.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.skipif(os.name != "posix", reason="they are for a POSIX shell")
@pytest.mark.parametrize("page", GUIDES)
def test_the_commands_print_what_is_shown(page, tmp_path):
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    steps = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    assert steps
    for command, *shown in map(str.splitlines, steps):
        printed = subprocess.check_output(command, shell=True, cwd=tmp_path, env=environment, text=True)
        lines = iter(printed.splitlines())
        assert all(line in lines for line in shown if line != "..."), printed


@pytest.mark.parametrize("page", ["README.md", "docs/researchers.md", "docs/bots.md", "docs/libraries.md"])
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("month.pgn").write_text("".join(plywood.Games(games=2)))
    programs = blocks(page, "python")
    assert programs
    for program in programs:
        exec(program, {})  # noqa: S102


def test_every_link_leads_to_a_file_and_a_heading():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("*/*.md"), *ROOT.glob("models/*/*.md"), *ROOT.glob("*/*.ipynb")]
    links = [(page, it) for page in pages for it in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8"))]
    assert len(links) > 100
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), (page, link)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
            assert anchor in anchors, (page, link)
