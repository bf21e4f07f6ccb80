"""The examples in the README and docs/ run, page by page, in order and in an empty folder.

- The ``python`` blocks of a page share one namespace.
- Every ``ipdsim ...`` line of a ``sh`` block must exit with 0, or with N if it ends in the comment
  ``# status N``. One that ends in ``# takes ...`` is too long to run, and is only parsed.
- A ``text`` block below an example, under the same heading, must be part of what that example
  printed. Spacing does not count. ``...`` alone stands for anything, and within a word, as in
  ``0.1109...``, for the rest of it. Use it for error estimates and for digits that may vary.
- A block with ``title="name"`` is written to that file instead of being run.
- A block marked ``no-run`` is left out.
"""

import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from ipdsim.cli import COMMANDS, parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(?P<language>\w*)(?P<marks>.*)\n(?P<text>(?s:.*?))^```$", re.MULTILINE)
NOTEBOOKS = sorted(ROOT.glob("docs/notebooks/*.ipynb"))
LINK = re.compile(r"\]\((?!https?:)([^)#\s]+)[^)]*\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run_and_print_what_is_shown(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting a sweep's workers outlasts its work
    for source in ROOT.glob("experiments/**/*.toml"):
        write(source.relative_to(ROOT), source.read_text(encoding="utf-8"))
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    printed, end = None, 0
    for block in BLOCK.finditer(text):
        if "\n#" in text[end : block.start()]:
            printed = None
        end, line = block.end(), text.count("\n", 0, block.start("text"))
        if title := re.search(r'title="(.+?)"', block["marks"]):
            write(Path(title[1]), block["text"])
        elif "no-run" in block["marks"] or block["language"] == "console":
            printed = None
        elif block["language"] == "python":
            capsys.readouterr()
            exec(compile("\n" * line + block["text"], page, "exec"), namespace)
            printed = capsys.readouterr().out
        elif block["language"] == "sh":
            commands = re.findall(r"^ipdsim (.*)", block["text"].replace("\\\n", ""), re.M)
            printed = "".join(run_command(cli, command) for command in commands)
        elif block["language"] == "text" and printed is not None:
            assert shows(block["text"], printed), f"{page.name}:{line} should show\n{printed}"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("CC 0.1109 +- 2e-12", True),
        ("name value\n---\nCC 0.11... +- ...\nDD 0.7", True),
        ("name ... DD 0.7", True),
        ("CC 0.110", False),
        ("C 0.1109", False),
        ("CC 0.12...", False),
        ("CC 0.11... DD", False),
        ("DD 0.7 ... CC", False),
        ("...", False),
    ],
)
def test_shown_output_is_held_to_what_is_printed(shown, expected):
    assert shows(shown, "name   value\n------------\nCC  0.1109 +- 2e-12\nDD  0.7\n") == expected


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebook_is_stored_without_outputs_and_draws_a_picture(path, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    book = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in book.cells)
    nbclient.execute(book, cwd=str(tmp_path))
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1


def test_the_version_to_cite_is_the_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for name in "CITATION.cff", "docs/references.md":
        cited = re.findall(r"(?i)(?<!-)version:? ([\d.]*\d)", (ROOT / name).read_text("utf-8"))
        assert cited == [project["version"]]


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []


def test_every_command_is_listed():
    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert set(COMMANDS) <= set(re.findall(r"^\| `(\w+)", page, re.MULTILINE))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def shows(shown, printed):
    """Whether the words that a page shows are a stretch of those printed."""
    wanted, found = (re.sub("---+", "---", text).split() for text in (shown, printed))
    pattern = "".join(
        r"(?:\S+ )*?" if word == "..." else re.escape(word).replace(r"\.\.\.", r"\S*") + " "
        for word in wanted
    )
    says_something = any(word != "..." for word in wanted)
    return says_something and bool(re.search(f" {pattern}", f" {' '.join(found)} "))


def run_command(cli, line):
    """What the command printed, errors included."""
    if "# takes" in line:
        parse(shlex.split(line, comments=True))
        return ""
    status = re.search(r"# status (\d+)", line)
    finished = cli(line)
    assert finished.status == (int(status[1]) if status else 0), f"ipdsim {line}\n{finished.err}"
    return finished.out + finished.err
