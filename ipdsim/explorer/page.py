"""The page: a tab for a match and a tab for the lattice, which share a game, noise and a seed.

Models are stepped and drawn on a thread, and matches solved in a process, so no control waits.
Every text reaches the browser as a text node, never as markup.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import solara
import solara.lab

from ipdsim.core.results import Table
from ipdsim.explorer.controls import Form
from ipdsim.explorer.entries import Checked, Entries, check_lattice, check_match
from ipdsim.explorer.live import Exact, Frame, Live, LiveLattice, LiveMatch
from ipdsim.explorer.solver import Answer, Solver

PAUSE_SECONDS = 0.05  # between frames, so that the browser's events get their turn
STYLE = """
.explorer { display: flex; flex-wrap: wrap; gap: 32px; padding: 16px 24px; }
.explorer .controls { flex: 0 0 320px; }
.explorer .view { flex: 1 1 480px; min-width: 0; max-width: 950px; }
.explorer table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100%; }
.explorer th, .explorer td { padding: 4px 12px; text-align: right; border-bottom: 1px solid #ddd; }
.explorer tr > :first-child { text-align: left; }
.explorer .v-alert__content { color: #222; }
.explorer pre { white-space: pre-wrap; overflow-wrap: anywhere; user-select: all;
                background: #f3f3f3; padding: 6px 10px; margin-bottom: 4px; font-size: 13px; }
"""


@solara.component
def Page() -> None:
    entries, tab = solara.use_reactive(Entries()), solara.use_reactive(0)
    solara.Title("ipdsim")
    solara.Style(STYLE)
    with solara.lab.Tabs(value=tab):
        with solara.lab.Tab("Match"):
            MatchTab(entries, tab.value == 0)
        with solara.lab.Tab("Lattice"):
            LatticeTab(entries, tab.value == 1)


@solara.component
def Layout(children: Sequence[Any] = ()) -> None:
    """In place of Solara's own, which would add a bar and a sidebar."""
    solara.Div(children=list(children))


@solara.component
def MatchTab(entries: solara.Reactive[Entries], shown: bool) -> None:
    checked = solara.use_memo(lambda: check_match(entries.value), [entries.value])
    answer = _use_answer(checked)
    exact = answer.solution.frequencies if answer and answer.solution else None
    with solara.Div(classes=["explorer", "match"]):
        with solara.Div(classes=["controls"]):
            form = Form(entries, checked.messages)
            form.game()
            form.player("row", "row player")
            form.player("column", "column player", may_copy=True)
        with View(checked, LiveMatch, (1, 10, 100, 1000, 10_000), 1000, shown, exact):
            if answer is None:
                solara.Info("Computing the exact values. You can play meanwhile.", dense=True)
            elif answer.notice:
                solara.Warning(answer.notice, dense=True)


@solara.component
def LatticeTab(entries: solara.Reactive[Entries], shown: bool) -> None:
    checked = solara.use_memo(lambda: check_lattice(entries.value), [entries.value])
    with solara.Div(classes=["explorer", "lattice"]):
        with solara.Div(classes=["controls"]):
            form = Form(entries, checked.messages)
            form.game()
            form.player("resident", "player")
            form.slider("side", "side", 10, 64, 1)
            form.slider("allc", "allc", 0, 0.5, 0.01)
            form.slider("alld", "alld", 0, 0.5, 0.01)
            form.choice("neighbours", (4, 8))
        View(checked, LiveLattice, (1, 10, 100), 1, shown)


def _use_answer(checked: Checked[Any]) -> Answer | None:
    """The exact answer for the match as it now stands, once there is one."""
    match, solver = checked.specification, solara.use_memo(Solver, [])
    solara.use_effect(lambda: solver.close, [])

    def ask(unwanted: threading.Event) -> Answer | None:
        return None if match is None else solver.answer(match, unwanted)

    answer = solara.use_thread(ask, [match], intrusive_cancel=False).value
    return answer if answer and answer.match == match else None


@solara.component
def View(
    checked: Checked[Any],
    start: Callable[[Any, int], Live],
    strides: Sequence[int],
    first_stride: int,
    shown: bool,
    exact: Exact = None,
    children: Sequence[Any] = (),
) -> None:
    """The buttons, and the latest frame of a model that starts afresh when its entries change."""
    playing, stride = solara.use_reactive(False), solara.use_reactive(first_stride)
    restarts, steps = solara.use_reactive(0), solara.use_reactive(0)
    specification = checked.specification
    run = solara.use_memo(
        lambda: _Run(lambda: start(specification, checked.seed)),
        [specification, checked.seed, restarts.value],
    )

    def frames(unwanted: threading.Event) -> Iterator[tuple[_Run, Exact, Frame]]:
        while specification is not None and shown and not unwanted.is_set():
            run.advance(unwanted)
            yield run, exact, run.live.frame(exact, playing.value)
            if not playing.value or unwanted.wait(PAUSE_SECONDS):
                return
            run.wanted = run.live.rounds + run.live.pace(stride.value)

    def step() -> None:
        run.wanted += stride.value
        steps.value += 1

    needs = [run, exact, shown, playing.value, steps.value]
    latest = solara.use_thread(frames, needs, intrusive_cancel=False)
    with solara.Div(classes=["view"]):
        with solara.Row(style="align-items: baseline; flex-wrap: wrap"):
            stopped = specification is None
            label = "Pause" if playing.value else "Play"
            solara.Button(
                label, lambda: playing.set(not playing.value), color="primary", disabled=stopped
            )
            solara.Button("Step", step, disabled=stopped)
            solara.Button("Restart", lambda: restarts.set(restarts.value + 1), disabled=stopped)
            solara.Select(
                "rounds a step", values=list(strides), value=stride, style="max-width: 9em"
            )
        if stopped:
            solara.Error("Correct the entry that is marked in red.", dense=True)
        elif latest.error:
            solara.Error(f"The model stopped: {latest.error}", dense=True)
        elif latest.value:
            *drawn, frame = latest.value
            _show(frame, current=drawn == [run, exact], notices=children)


class _Run:
    """A live model that is built by the thread that first needs it, and the round asked for."""

    def __init__(self, start: Callable[[], Live]) -> None:
        self._start, self.wanted = start, 0

    @cached_property
    def live(self) -> Live:
        return self._start()

    def advance(self, unwanted: threading.Event) -> None:
        while self.live.rounds < self.wanted and not unwanted.is_set():
            self.live.step()


def _show(frame: Frame, current: bool, notices: Sequence[Any]) -> None:
    """A frame of earlier entries stays, faded, until the next is drawn."""
    with solara.Div(classes=["current"] * current, style=f"opacity: {1 if current else 0.4}"):
        solara.Text(f"Round {frame.rounds:,}", classes=["subtitle-1", "round"])
        solara.Image(frame.picture, width="100%")
        _table(frame.table)
        if frame.expected:
            with solara.Div(classes=["expected", "mt-4"]):
                _table(frame.expected)
        solara.Div(children=list(notices), classes=["notices", "my-3"])
        if frame.commands:
            solara.Text("To reproduce this", classes=["subtitle-2"])
        for command in frame.commands:
            solara.v.Html(tag="pre", children=[command])


def _table(table: Table) -> None:
    with solara.v.Html(tag="table"):
        for tag, cells in [("th", table.header), *(("td", row) for row in table.rows)]:
            with solara.v.Html(tag="tr"):
                for cell in cells:
                    solara.v.Html(tag=tag, children=[cell])
