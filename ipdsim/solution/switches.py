"""Looks for a branch of a rule that play can take, and that the solver's states never do.

Polynomials that are fitted on one side of an ``if`` converge perfectly, and know nothing of the
other. The trace has every comparison, so a thousand times as many states are cheap to search.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnresolvedError
from ipdsim.core.errors import InputError
from ipdsim.players import Rule
from ipdsim.players.steps import shown
from ipdsim.players.tracing.arrays import evaluated
from ipdsim.players.tracing.graph import Node, Term, in_order
from ipdsim.players.tracing.program import trace

Round = tuple[int, int, list[float]]  # own action, other's action, what each own action earns

WALKS, STEPS = 512, 1024
FEW = 0.1  # a share of the states that a first fit, to some thirty of them, may miss
SLIGHT = 1e-9  # of a chance, or of a coordinate's range: a guard against rounding does no more


def rare_states(
    rule: Rule, rounds: Sequence[Round], noise: float, states: Floats, met: list[int], depth: float
) -> list[int]:
    """The places of states that take a branch which few do, unless play has one that none takes.

    ``states`` are the solver's, the start first. ``met`` are the rounds that can occur.
    """
    try:
        formulas = _Formulas(rule, rounds, states.shape[1])
    except InputError:
        return []
    widths, outcomes = np.ptp(states, axis=0), np.array(met)
    moving = {("state", place) for place in np.flatnonzero(widths).tolist()}
    switches = [
        item
        for item in formulas.nodes
        if item.operation in ("<", "<=", "==")
        and any(part.operation == "input" and part.terms[0] in moving for part in in_order([item]))
    ]
    if not switches:
        return []
    tried = formulas.at(states.repeat(len(met), axis=0), np.tile(outcomes, len(states)))
    seen = np.array([tried[item].reshape(-1, len(met)) for item in switches])
    # [switch, outcome]: the value that the solver has not met, if there is one.
    unmet = np.where(np.ptp(seen, axis=1) == 0, 1 - seen[:, 0], np.nan)
    divisors = {item.terms[1] for item in formulas.nodes if item.operation == "divide"}
    unmet[[0 in item.terms and not divisors.isdisjoint(item.terms) for item in switches]] = np.nan
    if not np.isnan(unmet).all():  # a guard against 0 / 0 has no other side to miss
        _search(formulas, dict(zip(switches, unmet, strict=True)), states, outcomes, noise, depth)
    few = abs(seen - seen.mean(axis=1, keepdims=True)) > 1 - FEW
    return sorted(set(few.argmax(axis=1)[few.any(axis=1)].tolist()))


def _search(
    formulas: "_Formulas",
    unmet: dict[Node, Floats],
    states: Floats,
    outcomes: Indices,
    noise: float,
    depth: float,
) -> None:
    """Walks that each favour a few outcomes. A switch counts where its other side would differ."""
    widths = np.ptp(states, axis=0)
    generator = np.random.default_rng(0)
    likings = generator.random((WALKS, len(outcomes)))
    likings **= generator.choice([0, 1, 4, 40], (WALKS, 1))
    here = states[generator.integers(len(states) if depth == np.inf else 1, size=WALKS)]
    for _ in range(int(min(STEPS, depth))):
        chosen = (likings / generator.standard_exponential(likings.shape)).argmax(axis=1)
        found = formulas.at(here, outcomes[chosen])
        chances, after = formulas.results(found, WALKS)
        happens = (chances[np.arange(WALKS), formulas.own[outcomes[chosen]]] > 0) | (noise > 0)
        happens &= np.isfinite(after).all(axis=1)
        for item, values in unmet.items():
            if (new := happens & (found[item] == values[chosen])).any():
                forced = formulas.at(here, outcomes[chosen], {item: 1 - found[item]})
                usual, otherwise = formulas.results(forced, WALKS)
                new &= np.hstack(
                    [abs(usual - chances) > SLIGHT, abs(otherwise - after) > SLIGHT * widths]
                ).any(axis=1)
                if new.any():
                    raise UnresolvedError(
                        f"{formulas.name} takes another branch in rare states, such as "
                        f"{shown(here[new.argmax()].tolist())}, which no polynomial would follow."
                    )
        here = np.where(happens[:, None], after, here)


class _Formulas:
    def __init__(self, rule: Rule, rounds: Sequence[Round], size: int) -> None:
        self.own, self.other, self.earnings = map(np.array, zip(*rounds, strict=True))
        self.program = trace(rule, size, self.earnings.shape[1], int(self.other.max()) + 1)
        self.name = rule.keyword
        self.nodes = in_order([*self.program.values, *self.program.learned])
        self.parameters = {("parameter", name): v for name, v in rule.parameters.items()}

    def at(self, states: Floats, outcomes: Indices, forced: Any = None) -> dict[Node, Any]:
        inputs: dict[Any, Any] = {
            **self.parameters,
            ("action", "own"): self.own[outcomes],
            ("action", "other"): self.other[outcomes],
            **{("state", place): values for place, values in enumerate(states.T)},
            **{("earnings", own): values for own, values in enumerate(self.earnings[outcomes].T)},
        }
        return evaluated(self.nodes, inputs, forced)

    def results(self, found: dict[Node, Any], count: int) -> tuple[Floats, Floats]:
        """[point, action] of the chances, and [point, coordinate] of the next state."""

        def table(terms: Sequence[Term]) -> Floats:
            values = np.empty((len(terms), count))
            for place, term in enumerate(terms):
                values[place] = found[term] if isinstance(term, Node) else term
            return values

        with np.errstate(all="ignore"):
            weights = table(self.program.values)
            weights = np.exp(weights - weights.max(axis=0)) if self.program.by_logit else weights
            return (weights / weights.sum(axis=0)).T, table(self.program.learned).T
