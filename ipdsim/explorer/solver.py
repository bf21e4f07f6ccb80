"""``solve`` in a process of its own, so that a slow one neither holds up the page nor runs on."""

import math
import multiprocessing
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from ipdsim.errors import InputError, UnsolvableError
from ipdsim.match import Horizon, Match
from ipdsim.solution import Solution, run_moments, solve

POLL_SECONDS = 0.05
GRACE_SECONDS = 1.0  # an unwanted solve may take this long to end, as a new process costs as much
LONG_RUN = 100_000  # rounds, about as many as anyone watches
VISIBLE_GAP = 0.05  # between a run's frequency and the exact one


@dataclass(frozen=True)
class Answer:
    """A match's solution, or the reason why there is none."""

    match: Match
    solution: Solution | None = None
    refusal: str = ""
    gap: float = 0.0  # how far a long run typically ends from the solution, if it mixes slowly

    @property
    def notice(self) -> str:
        """Why the running frequencies may not close in on the exact ones, if there is a reason."""
        if self.solution is None:
            return f"No exact values: {self.refusal}"
        if states := self.solution.lock_in:
            fates = "; ".join(
                f"{state.name} ({state.first_reached:.1%} of runs, which stay {state.dwell})"
                for state in states
            )
            return (
                f"Play is locked in. A run falls into one of {len(states)} states: {fates}. "
                "Until it leaves, its frequencies can be far from the exact long run. "
                "Try another seed, a lower alpha or beta, or some noise."
            )
        if self.gap > VISIBLE_GAP:
            return (
                f"Play is locked in by its early rounds. After {LONG_RUN:,} rounds, a run is still "
                f"typically {self.gap:.2f} from the exact long run, which averages over all runs."
            )
        return ""


class Solver:
    """Answers one thread's questions, one at a time."""

    def __init__(self) -> None:
        self._worker: tuple[BaseProcess, Connection] | None = None

    def answer(self, match: Match, unwanted: threading.Event) -> Answer | None:
        """The answer, or None if it was no longer wanted before it came."""
        _, pipe = self._worker = self._worker or _start()
        begun = time.monotonic()
        try:
            pipe.send(match)
            while not pipe.poll(POLL_SECONDS):
                if unwanted.is_set() and time.monotonic() - begun > GRACE_SECONDS:
                    self.close()
                    return None
            answer: Answer = pipe.recv()
        except (EOFError, OSError):
            self.close()
            return Answer(match, refusal="the solver stopped. Run the command below to see why.")
        return answer

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker[0].kill()
            worker[0].join()


def _start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")  # the server's threads rule out a fork
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this
    try:
        while True:
            pipe.send(answer_for(pipe.recv()))
    except (EOFError, ConnectionError):
        return


def answer_for(match: Match) -> Answer:
    try:
        solution = solve(match)
    except (InputError, UnsolvableError) as error:
        return Answer(match, refusal=str(error))
    if solution.lock_in or (solution.relaxation_time or math.inf) < LONG_RUN * VISIBLE_GAP**2:
        return Answer(match, solution)
    # A long relaxation time alone proves nothing: a fixed cycle has one, and closes in quickly.
    with suppress(UnsolvableError):
        run = run_moments(match, Horizon(LONG_RUN))
        squares = run.variance + (run.mean - list(solution.frequencies.values())) ** 2
        return Answer(match, solution, gap=math.sqrt(max(squares.max(), 0)))
    return Answer(match, solution)
