"""Pictures in a real Jupyter kernel."""

import os
import sys

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

OWN = "import matplotlib.pyplot as plt; plt.plot([1, 2]);"
SWEEP = "ipdsim.sweep(ipdsim.Study('tft', methods=['exact'], axes={'noise': [0, 0.1]}), 'out');"


def test_each_picture_shows_once_and_the_users_own_still_do(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    cells = [
        (f"import ipdsim; {SWEEP}", 0),
        ("result = ipdsim.folk_theorem('pd'); result.plot()", 1),
        (OWN, 1),
        ("result.plot()", 1),
        ("_, ax = plt.subplots(); result.plot(ax=ax)", 1),
        ("_, axes = plt.subplots(2)\nfor ax in axes: result.plot(ax=ax)", 1),
        ("figure = result.plot()", 1),
        ("for _ in range(2): result.plot()", 2),
        (SWEEP, 0),
        ("from ipdsim.cli import main; main(['game', 'pd', '--plot', 'game.png']);", 0),
        (OWN, 1),
        ("result", 0),
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code, _ in cells])
    nbclient.execute(book, cwd=str(tmp_path))
    shown = [sum("image/png" in out.get("data", {}) for out in cell.outputs) for cell in book.cells]
    assert shown == [count for _, count in cells]
    assert (tmp_path / "out" / "results.png").exists()
    assert "<table>" in book.cells[-1].outputs[0].data["text/html"]
