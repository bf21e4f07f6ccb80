"""One open page: it takes the browser's requests in order, plays, and publishes what to show.

One thread owns all the state. The exact values and the many runs are worked out on others, which
hand their results to it, so that no button waits for them.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.results import Table
from ipdsim.explorer.address import write_query
from ipdsim.explorer.controls import Settings
from ipdsim.explorer.entries import Checked, check_lattice, check_match, for_the_page
from ipdsim.explorer.live import Canvas, Frame, Live, LiveLattice, LiveMatch
from ipdsim.explorer.solver import UNANSWERED, Answer, Solver
from ipdsim.specifications.match import Match

PAUSE_SECONDS = 0.05  # between frames, so that the browser's events get their turn
FRAME_SECONDS = 0.5  # of play at most between frames, so that a long step shows its progress
REPEAT_SPACING = 1.25  # so all repeats of the many runs together cost five times the last

TABS: dict[str, tuple[Callable[[Settings], Checked[Any]], Callable[[Any, int], Live]]] = {
    "match": (check_match, LiveMatch),
    "lattice": (check_lattice, LiveLattice),
}


@dataclass(frozen=True)
class Request:
    """Each carries all the settings on the screen, so a button acts on what the user sees.

    ``action`` is play, pause, step, restart or blank. ``serial`` comes back with the reply.
    """

    settings: Settings
    action: str = ""
    serial: int = 0
    width: int = 800
    density: float = 1


@dataclass
class _Tab:
    """A tab's model, the round that it is to reach, and what has been made of it."""

    checked: Checked[Any]
    live: Live
    goal: int = 0
    frame: Frame | None = None
    drawn: object = None
    many: Table | None = None
    many_rounds: int = 0
    many_refusal: str = ""
    fault: str = ""


@dataclass
class _Question:
    match: Match | None = None
    answer: Answer = UNANSWERED
    unwanted: threading.Event = field(default_factory=threading.Event)


class Session:
    """``publish`` is called with plain data, on the thread that calls ``run``."""

    def __init__(self, publish: Callable[[dict[str, Any]], None]) -> None:
        self._publish = publish
        self._inbox = SimpleQueue[Callable[[], None]]()
        self._request: Request | None = None
        self._tabs: dict[str, _Tab] = {}
        self._open: _Tab | None = None  # the one that fits the settings
        self._messages: dict[str, str] = {}
        self._fault = ""
        self._solver, self._question = Solver(), _Question()
        self._playing = self._repeating = self._closed = False

    def ask(self, request: Request) -> None:
        self._inbox.put(partial(self._take, request))

    def close(self) -> None:
        self._closed = True
        self._inbox.put(lambda: None)

    def run(self) -> None:
        """Until it is closed."""
        while True:
            self._receive()
            if self._closed:
                self._question.unwanted.set()
                self._solver.close()
                return
            if self._open and self._request:
                self._advance(self._open, self._request)
            if self._request:
                self._publish(self._shown(self._request))

    @property
    def _running(self) -> bool:
        return bool(self._open and (self._playing or self._open.goal > self._open.live.rounds))

    def _receive(self) -> None:
        with suppress(Empty):
            self._inbox.get(timeout=PAUSE_SECONDS if self._running else None)()
            while not self._closed:
                self._inbox.get_nowait()()

    def _take(self, request: Request) -> None:
        before, self._request, self._fault = self._open, request, ""
        tab = request.settings["tab"]
        left = before is not self._tabs.get(tab)
        try:
            held = self._fitting(request)
        except Exception as error:  # a user's rule may raise anything
            held, self._fault = None, _explained(error)
        if left or held is None or request.action in ("pause", "step"):
            self._playing = False
        if before and (before is not held or request.action == "pause"):
            before.goal = before.live.rounds
        if held and request.action == "step":
            held.goal = max(held.goal, held.live.rounds) + _stride(request)
        if held and request.action == "play":
            self._playing = True
        self._open = held
        if tab == "match":
            self._solve(held.checked.specification if held else None)

    def _fitting(self, request: Request) -> _Tab | None:
        tab, self._messages = request.settings["tab"], {}
        check, start = TABS[tab]
        checked, held = check(request.settings), self._tabs.get(tab)
        self._messages = checked.messages
        if checked.specification is None:
            return None
        if held is None or held.checked != checked or request.action == "restart":
            held = self._tabs[tab] = _Tab(checked, start(checked.specification, checked.seed))
        return held

    def _solve(self, match: Match | None) -> None:
        if match is None or match == self._question.match:
            return
        self._question.unwanted.set()
        question = self._question = _Question(match)

        def listen() -> None:
            try:
                for answer in self._solver.answers(match, question.unwanted):
                    self._inbox.put(partial(setattr, question, "answer", answer))
            except Exception as error:  # such as a rule that cannot be sent to a process
                failed = Answer(notice=f"No exact values: {_explained(error)}")
                self._inbox.put(partial(setattr, question, "answer", failed))

        threading.Thread(target=listen, daemon=True).start()

    def _advance(self, held: _Tab, request: Request) -> None:
        live, due = held.live, time.monotonic() + FRAME_SECONDS
        if self._playing and live.rounds >= held.goal:
            held.goal = live.rounds + live.pace(_stride(request))
        try:
            while live.rounds < held.goal and not held.fault:
                live.step()
                if not self._inbox.empty() or time.monotonic() > due:
                    break
        except Exception as error:  # a user's rule may raise anything
            held.fault = f"Play stopped in round {live.rounds + 1:,}. {_explained(error)}"
        if held.fault:
            self._playing, held.goal = False, live.rounds
        exact = self._question.answer.exact if isinstance(live, LiveMatch) else None
        canvas = Canvas.fitting(request.width, request.density)
        if held.drawn != (wanted := (live.rounds, exact, canvas)):
            held.frame, held.drawn = live.frame(canvas, exact), wanted
        due_rounds = held.many_rounds * (REPEAT_SPACING if self._running else 1)
        if live.rounds > due_rounds and not (self._repeating or held.many_refusal or held.fault):
            self._repeat(held, live.rounds)

    def _repeat(self, held: _Tab, rounds: int) -> None:
        def keep(table: Table | None, refusal: str) -> None:
            held.many, held.many_rounds, held.many_refusal = table, rounds, refusal
            self._repeating = False

        def work() -> None:
            try:
                self._inbox.put(partial(keep, held.live.many_runs(rounds), ""))
            except Exception as error:  # another run may meet a fault that this one did not
                self._inbox.put(partial(keep, None, f"No table of many runs: {_explained(error)}"))

        self._repeating = True
        threading.Thread(target=work, daemon=True).start()

    def _shown(self, request: Request) -> dict[str, Any]:
        """While an entry is at fault the last frame stays, and does not ``fit``."""
        tab, held = request.settings["tab"], self._open
        last = self._tabs.get(tab)
        answer = self._question.answer if held and tab == "match" else Answer()
        stepping = held and self._running and not self._playing
        return {
            "serial": request.serial,
            "settings": dict(request.settings),
            "query": write_query(request.settings),
            "messages": self._messages,
            "fault": held.fault if held else self._fault,
            "fits": held is not None,
            "running": self._running,
            "goal": held.goal if held and stepping else None,
            "pending": answer.pending,
            "notice": answer.notice,
            "frame": asdict(last.frame) if last and last.frame else None,
            "many": asdict(last.many) if last and last.many else None,
            "many_note": self._many_note(held) if held else "",
            "commands": held.live.commands() if held else [],
        }

    def _many_note(self, held: _Tab) -> str:
        behind = held.many_rounds < held.live.rounds and not (held.fault or self._running)
        return held.many_refusal or ("Playing many runs of this length." if behind else "")


def _stride(request: Request) -> int:
    return int(request.settings[f"{request.settings['tab']}.step"])


def _explained(error: Exception) -> str:
    known = isinstance(error, InputError | UnsolvableError)
    return for_the_page(error) if known else f"{type(error).__name__}: {error}"
