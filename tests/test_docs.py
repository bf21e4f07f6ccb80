"""The examples in the README and docs/ run, page by page, in order and in an empty folder.

- The ``python`` blocks of a page share one namespace.
- Every ``ipdsim ...`` line of a ``sh`` block must exit with 0, or with N if it ends in the comment
  ``# status N``. One that ends in ``# takes ...`` is too long to run, and is only parsed.
- A block with ``title="name"`` is written to that file instead of being run.
- A block marked ``no-run`` is left out.
"""

import re
import shlex
from pathlib import Path

import pytest

from ipdsim.cli import COMMANDS, parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(?P<language>\w*)(?P<marks>.*)\n(?P<text>(?s:.*?))^```$", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]+)[^)]*\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source in ROOT.glob("experiments/**/*.toml"):
        write(source.relative_to(ROOT), source.read_text(encoding="utf-8"))
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if title := re.search(r'title="(.+?)"', block["marks"]):
            write(Path(title[1]), block["text"])
        elif "no-run" in block["marks"]:
            continue
        elif block["language"] == "python":
            padding = "\n" * text.count("\n", 0, block.start("text"))  # keeps the line numbers
            exec(compile(padding + block["text"], page, "exec"), namespace)
        elif block["language"] == "sh":
            for line in re.findall(r"^ipdsim (.*)", block["text"].replace("\\\n", ""), re.M):
                run_command(cli, line)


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


def run_command(cli, line):
    if "# takes" in line:
        parse(shlex.split(line, comments=True))
        return
    status = re.search(r"# status (\d+)", line)
    finished = cli(line)
    assert finished.status == (int(status[1]) if status else 0), f"ipdsim {line}\n{finished.err}"
