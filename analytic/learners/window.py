"""Learners who count the last k rounds only: the k-th order chain.

With N outcomes, a history of j rounds is a number of j digits in base N, the newest outcome last.
Play starts from the empty history, so the states are the histories of 0, 1, ..., k rounds, in that
order. In this numbering, outcome x takes state i to N i + 1 + x until the window is full.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from analytic.core.arrays import Floats, Indices, unit
from analytic.core.exponents import Split
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Step
from analytic.markov.finite import Machine, replaced, with_noise
from analytic.markov.layout import by_actions

CHUNK = 2**12  # states at a time, so that temporaries stay in the cache


def histories(outcomes: int, window: int) -> int:
    """The number of histories of up to ``window`` rounds."""
    return int((outcomes ** (window + 1) - 1) // (outcomes - 1))


def window_machine(rule: ScoreLearner, window: int) -> Machine:
    """A learner whose states are its own histories."""
    outcomes = len(rule.credits)
    size = histories(outcomes, window)
    successors = _successors(outcomes, size - outcomes**window, size)
    leads = [chunk for length in range(window + 1) for chunk in _leads(rule, length)]
    log_policy = np.concatenate([_log_policy(rule, chunk) for chunk in leads])
    transitions = by_actions(successors, rule.seat, rule.actions)
    machine = Machine(log_policy, transitions, rule.seat, noise=rule.noise)
    if 0 < rule.noise < 1 or not rule.is_large:  # noise keeps every chance away from 0
        return machine
    chunks = [_log_choices(chunk) for chunk in leads]
    whole, rest = np.vstack([c.whole for c in chunks]), np.vstack([c.rest for c in chunks])
    split = Split(whole, rest)
    return replace(machine, split_policy=replaced(split) if rule.noise else split)


def log_policy_after(rule: ScoreLearner, history: Sequence[int]) -> Floats:
    """The log chance of each action after these outcomes, oldest first, with no window."""
    leads = rule.exact_opening
    for outcome in history:
        leads = rule.faded(leads + rule.exact_pushes[outcome], 1)
        if rule.is_large:  # or the fractions would grow by 53 bits a round
            leads = (leads * 2**200 // 1) * rule.exactly(2.0**-200)
    return _log_policy(rule, Split.of(leads[None])).ravel()


def _successors(outcomes: int, shorter: int, size: int) -> Indices:
    """[state, outcome], where the first ``shorter`` states do not fill the window."""
    full = size - shorter
    growing, sliding = 1 + np.arange(shorter * outcomes), np.arange(full * outcomes) % full
    return np.concatenate([growing, shorter + sliding]).reshape(-1, outcomes)


def _leads(rule: ScoreLearner, length: int) -> Iterator[Split]:
    """[history, lead] for the histories of one length, in chunks."""
    outcomes, window = len(rule.credits), rule.window or np.inf
    # The initial scores stand for rounds before the first, and leave the window with them.
    kept = rule.faded(rule.exact_opening, length) * (length < window)
    added = [rule.faded(rule.exact_pushes, age) * (age <= window) for age in range(length, 0, -1)]
    terms = Split.of(np.vstack([kept, *added])).for_sums(4 * length + 4)
    rounds = terms[1:].reshape(length, outcomes, rule.actions - 1)

    def summed(leads: Split, places: range) -> Split:
        for place in places:
            leads = (leads[:, None] + rounds[place]).reshape(-1, rule.actions - 1)
        return leads

    recent = min(length, max(1, int(np.log(CHUNK) / np.log(outcomes))))
    older = summed(terms[:1], range(length - recent))
    newer = summed(terms[:1] - terms[:1], range(length - recent, length))
    for index in range(len(older.rest)):
        yield newer + older[index]


def _log_choices(leads: Split) -> Split:
    """[history, action]: the log chances before noise."""
    last = np.zeros((len(leads.rest), 1), int)
    whole = np.hstack([leads.whole, last.astype(leads.whole.dtype)])
    return Split(whole, np.hstack([leads.rest, last])).normalised()


def _log_policy(rule: ScoreLearner, leads: Split) -> Floats:
    """[history, action]. Two large leads may differ by little, so they are compared unrounded."""
    if rule.is_large and rule.actions > 2:
        return with_noise(_log_choices(leads).rounded, rule.noise)
    return rule.log_policy(leads.rounded)


class SharedWindow:
    """Two windowed learners, on one history as long as the longer window. No matrix is stored.

    The long run never returns to the shorter histories. If ``settled``, they are left out, and the
    chain starts from a full window of equally likely outcomes.
    """

    def __init__(
        self, row: ScoreLearner, column: ScoreLearner, window: int, *, settled: bool = False
    ) -> None:
        self.outcomes = len(row.credits)
        self.shorter = 0 if settled else histories(self.outcomes, window - 1)
        self.size = self.shorter + self.outcomes**window
        self.memory = float(window)
        self._rules = row, column
        self._lengths = range(window if settled else 0, window + 1)

    @cached_property
    def chances(self) -> Floats:
        logs = self.log_chances
        return np.exp(logs, out=logs)

    @property
    def log_chances(self) -> Floats:
        """Built anew each time, as it is the largest array of all."""
        logs, filled = np.empty((self.outcomes, self.size)), 0
        for length in self._lengths:
            for leads in zip(*(_leads(rule, length) for rule in self._rules), strict=True):
                row, column = map(_log_policy, self._rules, leads)
                joint = row.T[:, None] + column.T
                logs[:, filled : filled + len(row)] = joint.reshape(self.outcomes, -1)
                filled += len(row)
        return logs

    def start(self) -> Floats:
        return unit(self.size, 0) if self.shorter else np.full(self.size, 1 / self.size)

    def after(self, outcome: int) -> Floats:
        return unit(self.size, 1 + outcome) if self.shorter else self.start()

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        following, scale = np.zeros(self.size), self._diagonal(weights)
        for chances, sources, targets in self._pieces(distribution, following):
            targets += np.einsum("xor,or->xr", chances, sources).T @ scale
        return following

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        expected, scale = np.empty(self.size), self._diagonal(weights)
        for chances, sources, targets in self._pieces(expected, values):
            np.einsum("xor,xr->or", chances, scale @ targets.T, out=sources)
        return expected

    def landing(self, stencil: int) -> Step:
        successors = _successors(self.outcomes, self.shorter, self.size).T.copy()
        return lambda values: values[successors]

    def probe(self, generator: np.random.Generator) -> Floats:
        return self.backward(generator.random(self.size), generator.random(self.outcomes))

    def _pieces(self, now: Floats, then: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Matching views of the chances [x, o, r], a vector now [o, r] and one a round on [r, x].

        Here o is the outcome that drops out of the window, r the rest and x the new outcome.
        """
        n, shorter = self.outcomes, self.shorter
        parts = [(slice(shorter, None), slice(shorter, None), n)]
        if shorter:
            parts.append((slice(shorter), slice(1, None), 1))
        for sources, targets, dropped in parts:
            chances = self.chances[:, sources].reshape(n, dropped, -1)
            before, after = now[sources].reshape(dropped, -1), then[targets].reshape(-1, n)
            for first in range(0, len(after), CHUNK):
                rest = slice(first, first + CHUNK)
                yield chances[:, :, rest], before[:, rest], after[rest]

    def _diagonal(self, weights: Floats | None) -> Floats:
        """Multiplying by this also transposes, several times faster than a copy does."""
        return np.eye(self.outcomes) if weights is None else np.diag(weights)
