"""``solve`` in a process of its own, so that a slow one neither holds up the page nor runs on."""

import math
import pickle
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.worker import Worker, WorkerDiedError, ready
from ipdsim.solution import Solution, run_moments, solve
from ipdsim.specifications.match import Horizon, Match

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
            listed = "; ".join(
                f"{state.name} ({state.first_reached:.1%} of runs, which stay {state.dwell})"
                for state in states
            )
            return (
                f"Play is locked in. A run falls into one of {len(states)} states: {listed}. "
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
        self._worker: Worker | None = None

    def answer(self, match: Match, unwanted: threading.Event) -> Answer | None:
        """The answer, or None if it was no longer wanted before it came."""
        begun = time.monotonic()
        try:
            worker = self._worker = self._worker or Worker(pickle.dumps(answer_for))
            worker.send(match)
            while not ready([worker], POLL_SECONDS):
                if unwanted.is_set() and time.monotonic() - begun > GRACE_SECONDS:
                    self.close()
                    return None
            answer: Answer = worker.receive()
        except WorkerDiedError:
            self.close()
            return Answer(match, refusal="the solver stopped. Run the command below to see why.")
        return answer

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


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
