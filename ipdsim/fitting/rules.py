"""A rule or a learner in one seat: the chance that it gives to recorded play, and its own play."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.fitting.models import FIT, Member
from ipdsim.fitting.sample import Side
from ipdsim.fitting.scores import as_rule
from ipdsim.games import Game
from ipdsim.kernels import replay
from ipdsim.kernels.replay import FAULT, FLOOR, PARAMETERS, TREMBLE, WIDTH, Rows
from ipdsim.players import Learner, Player, Rule, steps
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.program import Program, trace
from ipdsim.specifications.play.play import Codes

STOCK_CHECKS = Learner.__post_init__, Rule.__post_init__


def trembled(chances: Any, tremble: Any, actions: int) -> Any:
    """As with a match's noise, a choice is replaced by one of the other actions."""
    return chances * (1 - tremble) + (1 - chances) * tremble / (actions - 1)


def rule_and_starts(
    player: Player, games: Sequence[Game], seat: int
) -> tuple[Rule, list[list[float]]]:
    """A player as a rule, and its first state in each game."""
    if not isinstance(player, Learner):
        assert isinstance(player, Rule)
        return player, [steps.first_state(player, game, seat) for game in games]
    scores = player.initial_scores(games[0], seat).tolist()
    state = scores + [0.0] * len(scores) * ((player.memory or 1) - 1)
    return as_rule(player, len(scores)), [state] * len(games)


class SeatedRule:
    """A member's formulas in one seat. ``program`` is None if it must run in plain Python."""

    def __init__(
        self, member: Member, games: Sequence[Game], seat: int, values: Sequence[float]
    ) -> None:
        self.member, self.games, self.seat = member, games, seat
        self._template = member.player(values)
        self._fields = self._template.parameters
        kind, self._keys = type(self._template), [item.name for item in member.free]
        # A search keeps to the ranges, so only a check of the user's own needs to run again.
        self._is_plain = kind.__post_init__ in STOCK_CHECKS and all(  # type: ignore[attr-defined]
            member.settings.get(key) == FIT for key in self._keys
        )
        self.actions, others = games[0].own_payoffs(seat).shape
        rule, starts = self.made(values)
        self.names, self.size = list(rule.parameters), len(starts[0])
        self.rows = Rows.of(len(self.names), self.size, self.actions)
        self.program: Program | None = None
        with suppress(InputError):
            program = trace(rule, self.size, self.actions, others)
            if not program.fixed.keys() & {item.name for item in member.free}:
                self.program = program

    def made(self, values: Sequence[float]) -> tuple[Rule, list[list[float]]]:
        if not self._is_plain:
            return rule_and_starts(self.member.player(values), self.games, self.seat)
        player = object.__new__(type(self._template))
        vars(player).update(self._fields, **dict(zip(self._keys, values, strict=True)))
        return rule_and_starts(player, self.games, self.seat)

    def numbers(self, rule: Rule) -> list[float]:
        values = (getattr(rule, name) for name in self.names)
        return [value if is_number(value) else 0 for value in values]  # others are compiled in


class RuleReplay:
    """Each subject's log-likelihood on one side. It is NaN where the rule meets a fault."""

    def __init__(self, member: Member, side: Side, subjects: int, carry_over: bool) -> None:
        self.subjects, self.histories = subjects, side.histories(carry_over, subjects)
        used, self.start = np.unique(self.histories.tables, return_inverse=True)
        games = [side.play.games[table] for table in used]  # those in which someone starts
        self.rule = SeatedRule(member, games, side.seat, member.generic())

    @cached_property
    def _kernel(self) -> Callable[..., None]:
        assert self.rule.program
        return replay.replayer(self.rule.program, self.rule.names, self.rule.rows)

    def __call__(self, values: Floats, trembles: Floats, floor: float) -> Floats:
        """[lane, subject], for ``values[lane, parameter]``."""
        lanes = list(zip(map(tuple, values.tolist()), trembles.tolist(), strict=True))
        distinct = list(dict.fromkeys(lanes))  # a mixture often moves only another member
        found: dict[Any, Floats] = {}
        for first in range(0, len(distinct), WIDTH):
            batch = distinct[first : first + WIDTH]
            if self.rule.program:
                totals = self._compiled(batch, floor)
            else:
                totals = np.array([self._tried(*lane, floor) for lane in batch])
            found.update(zip(batch, totals, strict=False))
        return np.array([found[lane] for lane in lanes])

    def _compiled(self, lanes: Sequence[tuple[Sequence[float], float]], floor: float) -> Floats:
        rule, seen = self.rule, self.histories
        reals, starts = (
            replay.empty_lanes(rule.rows),
            np.zeros((len(rule.games), rule.size, WIDTH)),
        )
        reals[FLOOR] = floor
        for lane, (values, tremble) in enumerate(lanes):
            try:
                made, starts[:, :, lane] = rule.made(values)
            except InputError:
                reals[FAULT, lane] = 1
                continue
            except ValueError:  # the state's length depends on the parameters or the payoffs
                rule.program = None
                return np.array([self._tried(*lane, floor) for lane in lanes])
            reals[TREMBLE, lane], reals[PARAMETERS : rule.rows.state, lane] = (
                tremble,
                rule.numbers(made),
            )
        logs = np.zeros((len(self.start), WIDTH))
        data = self.start, seen.ends, seen.earnings, seen.own, seen.other
        self._kernel(reals.ravel(), starts.reshape(len(starts), -1), *data, logs)
        totals: Floats = seen.counts @ logs
        totals[:, reals[FAULT] != 0] = np.nan
        return totals.T

    def _tried(self, values: Sequence[float], tremble: float, floor: float) -> Floats:
        try:
            return self.in_python(values, tremble, floor)
        except InputError:
            return np.full(self.subjects, np.nan)

    def in_python(self, values: Sequence[float], tremble: float, floor: float) -> Floats:
        """The same from the rule's own methods, whose faults name their line."""
        (rule, starts), seen, actions = self.rule.made(values), self.histories, self.rule.actions
        choices = zip(seen.own.tolist(), seen.other.tolist(), seen.earnings.tolist(), strict=True)
        logs = []
        for start, length in zip(self.start, np.diff(seen.ends), strict=True):
            state, total = starts[start], 0.0
            for own, other, earnings in islice(choices, length):
                chance = trembled(steps.policy(rule, state, actions)[own], tremble, actions)
                total += math.log(max(chance, floor))
                state = steps.learned(rule, state, own, other, earnings)
            logs.append(total)
        return seen.counts @ np.array(logs)  # type: ignore[no-any-return]


class RuleCrowd:
    """Many agents in one seat. Agent i has the parameters ``values[kinds[i]]``."""

    def __init__(
        self,
        member: Member,
        games: Sequence[Game],
        seat: int,
        values: Floats,
        kinds: Codes,
        tremble: float,
    ) -> None:
        self.seated, self.kinds = SeatedRule(member, games, seat, values[0].tolist()), kinds
        self.tremble, rows = tremble, self.seated.rows
        self.rules, starts = zip(*map(self.seated.made, values.tolist()), strict=True)
        self.starts = np.array(starts)
        self.payoffs = np.array([game.own_payoffs(seat) for game in games])
        self.reals = np.zeros((len(kinds), rows.end))
        self.reals[:, TREMBLE] = tremble
        numbers = np.array([self.seated.numbers(rule) for rule in self.rules])
        self.reals[:, PARAMETERS : rows.state] = numbers[kinds]
        self.states = self.reals[:, rows.state : rows.earnings]
        program = self.seated.program
        self.advance = program and replay.stepper(program, self.seated.names, rows)

    def restart(self, agents: Any, table: Codes) -> None:
        self.states[agents] = self.starts[self.kinds[agents], table[agents]]

    def chances(self, table: Codes) -> Floats:
        """[agent, action]."""
        if self.advance:
            self.advance(self.reals.ravel(), table, table, False)
            if self.reals[:, FAULT].any():
                raise InputError("the fitted rule meets a fault in its own play.")
            return self.reals[:, self.seated.rows.chances :]
        actions, agents = self.seated.actions, zip(self.kinds, self.states.tolist(), strict=True)
        chances = [steps.policy(self.rules[kind], state, actions) for kind, state in agents]
        return trembled(np.array(chances), self.tremble, actions)  # type: ignore[no-any-return]

    def learn(self, table: Codes, own: Codes, other: Codes) -> None:
        rows, earnings = self.seated.rows, self.payoffs[table, :, other]
        if self.advance:
            self.reals[:, rows.earnings : rows.chances] = earnings
            self.advance(self.reals.ravel(), own, other, True)
            return
        rounds = (part.tolist() for part in (self.states, own, other, earnings))
        for agent, (kind, *seen) in enumerate(zip(self.kinds, *rounds, strict=True)):
            self.states[agent] = steps.learned(self.rules[kind], *seen)
