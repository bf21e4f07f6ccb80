"""``solve`` in a process of its own, so that a slow one neither holds up the page nor runs on."""

import math
import pickle
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import cloudpickle

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.worker import Worker, WorkerDiedError, ready
from ipdsim.explorer.entries import for_the_page
from ipdsim.solution import Solution, run_moments, solve
from ipdsim.solution.slowness import LockedState
from ipdsim.specifications.match import Horizon, Match

POLL_SECONDS = 0.05
GRACE_SECONDS = 1.0  # an unwanted solve may take this long to end, as a new process costs as much
LONG_RUN = 100_000  # rounds, about as many as anyone watches
VISIBLE_GAP = 0.05  # between a run's frequency and the exact one
MOST_DECIMALS = 6


@dataclass(frozen=True)
class Exact:
    """The long run, with each frequency within ``error``."""

    frequencies: Mapping[str, float]
    error: float

    def shown(self, outcome: str) -> str:
        return f"{self.frequencies[outcome]:z.{decimals_that_hold(self.error)}f}"


@dataclass(frozen=True)
class Answer:
    """What is known of a match so far.

    ``notice`` says why there are no exact values, or why a run may not close in on them.
    ``pending`` names the work that is still to come.
    """

    exact: Exact | None = None
    notice: str = ""
    pending: str = ""


UNANSWERED = Answer(pending="Computing the exact values. You can play meanwhile.")


def decimals_that_hold(error: float) -> int:
    """So many that the error is at most half a unit of the last."""
    return max(0, min(MOST_DECIMALS, math.floor(-math.log10(2 * error or 1e-300))))


class Solver:
    """Answers the questions of any threads, one at a time."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._turn = threading.Lock()

    def answers(self, match: Match, unwanted: threading.Event) -> Iterator[Answer]:
        """Ever fuller answers, until one is whole or they are no longer wanted."""
        answer, sent = UNANSWERED, cloudpickle.dumps(match)  # a user's rule travels by value
        with self._turn:
            while answer.pending and not unwanted.is_set():
                begun = time.monotonic()
                try:
                    worker = self._worker = self._worker or Worker(pickle.dumps(_unpacked))
                    worker.send((sent, answer))
                    while not ready([worker], POLL_SECONDS):
                        if unwanted.is_set() and time.monotonic() - begun > GRACE_SECONDS:
                            self.close()
                            return
                    answer = worker.receive()
                except WorkerDiedError:
                    self.close()
                    answer = Answer(answer.exact, "The solver stopped before it had finished.")
                yield answer

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def _unpacked(question: tuple[bytes, Answer]) -> Answer:
    return next_answer(pickle.loads(question[0]), question[1])


def next_answer(match: Match, known: Answer) -> Answer:
    """First the frequencies, and then whether play locks in, which can take far longer."""
    try:
        solution = _solved(match)
        if known.exact is None:
            exact = Exact(solution.frequencies, solution.error)
            return Answer(exact, pending="Checking whether play locks in.")
        return Answer(known.exact, _notice(solution))
    except (InputError, UnsolvableError) as error:
        lack = "Whether play locks in is not known" if known.exact else "No exact values"
        notice = f"{lack}: {for_the_page(error)} The match can still be played."
        return replace(known, notice=notice, pending="")


@lru_cache(maxsize=1)
def _solved(match: Match) -> Solution:
    return solve(match, progress=False)


def _notice(solution: Solution) -> str:
    if states := solution.lock_in:
        listed = "; ".join(
            f"{state.name} ({_chance(state)} of runs, which stay {state.dwell})" for state in states
        )
        return (
            f"Play is locked in. A run falls into one of {len(states)} states: {listed}. "
            "Until it leaves, its frequencies can be far from the exact long run. "
            "Try another seed, or some noise."
        )
    if (solution.relaxation_time or math.inf) < LONG_RUN * VISIBLE_GAP**2:
        return ""
    # A long relaxation time alone proves nothing: a fixed cycle has one, and closes in quickly.
    with suppress(UnsolvableError):
        run = run_moments(solution.match, Horizon(LONG_RUN))
        squares = run.variance + (run.mean - list(solution.frequencies.values())) ** 2
        if (gap := math.sqrt(max(squares.max(), 0))) > VISIBLE_GAP:
            return (
                f"Play is locked in by its early rounds. After {LONG_RUN:,} rounds, a run is still "
                f"typically {gap:.2f} from the exact long run, which averages over all runs."
            )
    return ""


def _chance(state: LockedState) -> str:
    decimals = decimals_that_hold(state.error) - 2  # of a percentage
    chance = f"{state.first_reached:z.{min(max(decimals, 0), 1)}%}"
    return f"about {chance}" if decimals < 0 else chance
