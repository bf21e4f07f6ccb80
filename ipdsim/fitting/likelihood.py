"""A model's log-likelihood, subject by subject, for many sets of parameters at once."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.fitting.automata import AutomatonReplay, reads_payoffs
from ipdsim.fitting.models import FIT, Member, Model
from ipdsim.fitting.ranges import OPEN, Range
from ipdsim.fitting.rules import RuleReplay
from ipdsim.fitting.sample import IMPOSSIBLE, Sample

# A parameter that varies between subjects takes these values, in standard deviations. Even steps
# suit the narrow peak of one subject's likelihood better than Gauss's nodes do.
NODES = np.linspace(-3.45, 3.45, 24)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


class Likelihood(ABC):
    """``ranges`` lists what is estimated. Each of the ``simplexes`` is a slice of it whose entries
    count in proportion to their sum. A penalty holds that sum at 1, so every bound is a plain one.
    """

    sample: Sample
    ranges: list[Range]
    simplexes: list[slice]

    @property
    def size(self) -> int:
        """The number of free parameters."""
        return len(self.ranges) - len(self.simplexes)

    @abstractmethod
    def logs(self, values: Floats, floor: float) -> Floats:
        """[lane, subject], if no choice has less chance than ``floor``. A fault gives NaN."""

    def __call__(
        self, values: Floats, held: int | None = None, floor: float = IMPOSSIBLE
    ) -> Floats:
        """The same with the penalty. A share that is ``held`` counts as it stands."""
        values, penalty = self.normalised(values, held)
        logs = self.logs(values, floor)
        worst = 2 * math.log(floor) * self.sample.choices
        return np.where(np.isnan(logs), worst, logs) - penalty[:, None]

    def normalised(self, values: Floats, held: int | None = None) -> tuple[Floats, Floats]:
        values, penalty = values.copy(), np.zeros(len(values))
        for part in self.simplexes:
            rest = [place for place in range(part.start, part.stop) if place != held]
            room = (
                1 - values[:, [held]] if held is not None and part.start <= held < part.stop else 1
            )
            total = values[:, rest].sum(axis=1, keepdims=True)
            shares = np.where(total > 0, values[:, rest] / np.maximum(total, 1e-300), 1 / len(rest))
            values[:, rest] = room * shares
            penalty += (total[:, 0] - 1) ** 2
        return values, penalty


class ModelLikelihood(Likelihood):
    """The parameters are each member's, then any tremble, then a mixture's shares."""

    def __init__(self, model: Model, sample: Sample, carry_over: bool) -> None:
        self.model, self.sample, self.carry_over = model, sample, carry_over
        self.replays = [self._replays(member) for member in model.members]
        own = [_ranges(member, sample) for member in model.members]
        uses = Counter(item.name for ranges in own for item in ranges)
        self.ranges, self.parts = [], list[slice]()
        for member, ranges in zip(model.members, own, strict=True):
            self.parts.append(slice(len(self.ranges), len(self.ranges) + len(ranges)))
            self.ranges += [
                replace(item, name=f"{member.name}.{item.name}") if uses[item.name] > 1 else item
                for item in ranges
            ]
        self.trembles = [
            member.tremble is not None or _needs_tremble(member, replays)
            for member, replays in zip(model.members, self.replays, strict=True)
        ]
        stated = next((m.tremble for m in model.members if m.tremble is not None), FIT)
        self._tremble = float(stated) if stated != FIT else None if any(self.trembles) else 0.0
        self._place = len(self.ranges)
        if self._tremble is None:
            self.ranges.append(Range("tremble", 0, 1 - 1 / min(sample.play.game.shape)))
        self.simplexes = []
        if len(model.members) > 1:
            self.simplexes = [slice(len(self.ranges), len(self.ranges) + len(model.members))]
            self.ranges += [Range(member.name) for member in model.members]

    def tremble(self, values: Floats) -> Floats:
        return (
            values[:, self._place] if self._tremble is None else np.full(len(values), self._tremble)
        )

    def shares(self, values: Floats) -> Floats:
        return values[:, self.simplexes[0]] if self.simplexes else np.ones((len(values), 1))

    def logs(self, values: Floats, floor: float) -> Floats:
        tremble, logs = self.tremble(values), []
        for place, member in enumerate(self.model.members):
            own = kinds(member, values[:, self.parts[place]])
            lanes, count = own.shape[:2]
            flat = own.reshape(lanes * count, -1), np.repeat(tremble * self.trembles[place], count)
            total = np.sum([replay(*flat, floor) for replay in self.replays[place]], axis=0)
            logs.append(
                _mixed(total.reshape(lanes, count, -1), WEIGHTS[None]) if count > 1 else total
            )
        return _mixed(np.stack(logs, 1), self.shares(values)) if self.simplexes else logs[0]

    def check(self, values: Floats) -> None:
        """Raise the fault that a member meets at these values, if any, with its line."""
        if not np.isnan(self.logs(self.normalised(values[None])[0], IMPOSSIBLE)).any():
            return
        for member, part, replays in zip(self.model.members, self.parts, self.replays, strict=True):
            for replay in replays:
                for own in kinds(member, values[None, part])[0].tolist():
                    replay.in_python(own, 0.0, IMPOSSIBLE)
        raise InputError(f"{self.model.name} meets a number that compiled code cannot follow.")

    def _replays(self, member: Member) -> list[RuleReplay | AutomatonReplay]:
        sample, play = self.sample, self.sample.play
        paid = member.learns or reads_payoffs(member.player(member.generic()), play.game, 0)
        if paid and not play.has_payoffs:
            raise InputError(
                f"{member.name} depends on the payoffs, which the table does not spell out. Give "
                "the game, as in R=3,S=0,T=5,P=1."
            )
        if member.learns:
            return [RuleReplay(member, s, sample.subjects, self.carry_over) for s in sample.sides]
        return [AutomatonReplay(member, side, sample.subjects) for side in sample.sides]


def kinds(member: Member, values: Floats) -> Floats:
    """[lane, node, parameter]: the subjects that there are, from a member's part of the values.

    A parameter that varies is normal about its median: in its logit if it has two ends, in its
    logarithm if it has one, and else as it stands.
    """
    if member.varies is None:
        return values[:, None]
    item, median = member.free[member.varies], values[:, [member.varies]]
    offsets = values[:, -1:] * NODES
    if item.high - item.low < OPEN:
        share = expit(logit((median - item.low) / (item.high - item.low)) + offsets)
        varied = item.low + share * (item.high - item.low)
    elif item.is_signed:
        varied = median + offsets
    else:
        end = item.low if item.low >= 0 else item.high
        varied = end + (median - end) * np.exp(offsets)
    nodes = np.repeat(values[:, None, :-1], len(NODES), axis=1)
    nodes[:, :, member.varies] = varied.clip(item.low, item.high)
    return nodes


def _ranges(member: Member, sample: Sample) -> list[Range]:
    free, (least, greatest) = list(member.free), sample.payoff_range
    if (place := member.among_payoffs) is not None and least < greatest:
        free[place] = replace(free[place], low=float(least), high=float(greatest), even=True)
    if member.varies is None:
        return free
    item = member.free[member.varies]
    plain = item.is_signed and item.high - item.low >= OPEN
    high, power = (1e15, item.power) if plain else (10.0, 0)
    return [*free, Range(f"{item.name}_spread", 0, high, power)]


def _needs_tremble(member: Member, replays: list[RuleReplay | AutomatonReplay]) -> bool:
    """A table of chances that is being estimated holds its own trembles."""
    tabled = any(
        item.name.partition("_")[0] in ("cc", "cd", "dc", "dd", "table") for item in member.free
    )
    return not tabled and any(isinstance(r, AutomatonReplay) and r.is_sure for r in replays)


def _mixed(logs: Floats, weights: Floats) -> Floats:
    """The log of the weighted mean over the middle axis of exp(logs)."""
    with np.errstate(divide="ignore"):
        weighted = logs + np.log(weights)[:, :, None]
    top = weighted.max(axis=1)
    return top + np.log(np.exp(weighted - top[:, None]).sum(axis=1))  # type: ignore[no-any-return]
