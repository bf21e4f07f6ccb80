"""Best replies when the number of rounds is known, by backward induction.

A *plan* is ``actions[round, state]``, over the states of the automaton that it answers. Both
players see those states, so the best reply to a plan is another plan over the same states.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analytic.core.arrays import Floats, Indices, unit
from analytic.core.errors import UnsolvableError
from analytic.repeated.process import ROUNDING, TIE, Flags, Optimum, Process, Rival

MAX_ROUNDS = 100_000  # each is a step of a Python loop: a few seconds in all
MAX_WORK = 100_000_000  # rounds times states times outcomes


def known_end_optimum(process: Process, rounds: int, plan: Indices | None = None) -> Optimum:
    """If ``plan`` is given, the rival follows that in place of its policy."""
    check_work(rounds, process.successors.size)
    best = np.empty((rounds, *process.rewards.shape), bool)
    values, level, stage = np.zeros(process.size), 0.0, process
    stakes, states, start = np.zeros(process.size), np.arange(process.size), process.rival.start
    for time in reversed(range(rounds)):
        if plan is not None and (stage is process or (plan[time] != plan[time + 1]).any()):
            stage = _following(process, plan[time])
        totals = stage.rewards + stage.drift(values)
        taken, later = (states, totals.argmax(axis=1)), stage.ahead(stakes)
        # The stakes of the start count too, since the values are measured from its own.
        share = TIE / (rounds - time) + ROUNDING / 2
        margin = TIE * stage.sizes + share * later + ROUNDING / 2 * stakes[start]
        best[time] = totals + margin >= (totals - margin)[taken][:, None]
        values += totals[taken]
        stakes = (stage.sizes + later)[taken]
        # What all states share is kept apart, so that it does not round their differences.
        level += values[start]
        values -= values[start]
    return Optimum(float(process.centre + level / rounds), best)


def check_work(rounds: int, transitions: int) -> None:
    limit = min(MAX_ROUNDS, MAX_WORK // transitions)
    if rounds > limit:
        raise UnsolvableError(
            f"backward induction can cover {limit:,} rounds for these players, got {rounds:,}. "
            "Give fewer, or a continuation."
        )


def chosen(best: Flags, preferred: int) -> Indices:
    """One best action wherever there are several: the preferred one, or else the first."""
    return np.where(best[..., preferred], preferred, best.argmax(axis=-1))


@dataclass(frozen=True, eq=False)
class Answer:
    """One of a series of best replies. ``cooperation[round]`` is before noise."""

    seat: int
    payoff: float
    cooperation: Floats


def answers(
    processes: tuple[Process, Process], cooperative: tuple[int, int], rounds: int
) -> Iterator[Answer]:
    """Seat 0's best reply to the rival, seat 1's to that, and so on until a plan comes back."""
    process = processes[0]
    seat, plan, seen = 0, None, set()
    while True:
        optimum = known_end_optimum(process, rounds, plan)
        reply = chosen(optimum.best, cooperative[seat])
        if (key := (seat, reply.tobytes())) in seen:
            return
        seen.add(key)
        cooperates = reply == cooperative[seat]
        yield Answer(seat, optimum.payoff, (_visits(process, plan, reply) * cooperates).sum(axis=1))
        rival = Rival(process.rewards, process.successors, process.rival.start)
        seat, plan = 1 - seat, reply
        process = _following(replace(processes[seat], rival=rival), plan[0])


def _following(process: Process, actions: Indices) -> Process:
    """The process in which the rival takes these actions."""
    rival = process.rival
    policy = np.eye(rival.policy.shape[1])[actions]
    return replace(process, rival=replace(rival, policy=policy))


def _visits(process: Process, plan: Indices | None, reply: Indices) -> Floats:
    """[round, state]: the distribution of the state when the reply meets the plan."""
    visits = [unit(process.size, process.rival.start)]
    for time, actions in enumerate(reply[:-1]):
        other = (process if plan is None else _following(process, plan[time])).other
        flows = visits[-1][:, None, None] * process.slips[actions][:, :, None] * other[:, None]
        reached = np.bincount(process.successors.ravel(), flows.ravel(), process.size)
        visits.append(np.asarray(reached, float))
    return np.array(visits)
