"""A fitted model as the subjects that it describes, and as one player drawn from among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.fitting.automata import Machines
from ipdsim.fitting.likelihood import WEIGHTS, ModelLikelihood, kinds
from ipdsim.fitting.models import Member
from ipdsim.fitting.rules import rule_and_starts, trembled
from ipdsim.games import Game
from ipdsim.players import Automaton, Learner, Player, Rule, steps
from ipdsim.players.rule import RULES


@dataclass(frozen=True, eq=False)
class Part:
    """A member's subjects: the share ``weights[i]`` of all has the parameters ``values[i]``."""

    member: Member
    values: Floats
    weights: Floats
    tremble: float


@dataclass(frozen=True)
class Kind:
    """A share of the subjects, who are this player and tremble with this chance."""

    player: Player
    share: float
    tremble: float

    def seated(self, game: Game, seat: int) -> Player:
        player = self.player.seated(game, seat)
        if not self.tremble:
            return player
        if not isinstance(player, Automaton):
            return drawn([self], game, seat)
        policy = trembled(player.tables[0], self.tremble, game.shape[seat])
        return Automaton(policy, player.transitions, player.start, player.name, player.states)


def parts_of(likelihood: ModelLikelihood, values: Floats) -> list[Part]:
    """The members that have a share."""
    tremble, shares = likelihood.tremble(values[None])[0], likelihood.shares(values[None])[0]
    parts = []
    for place, member in enumerate(likelihood.model.members):
        own = kinds(member, values[None, likelihood.parts[place]])[0]
        weights = shares[place] * (WEIGHTS if len(own) > 1 else np.ones(1))
        if shares[place] > 0:
            parts.append(Part(member, own, weights, float(tremble * likelihood.trembles[place])))
    return parts


def kinds_of(parts: Sequence[Part]) -> tuple[Kind, ...]:
    return tuple(
        Kind(part.member.player(values), weight, part.tremble)
        for part in parts
        for values, weight in zip(part.values.tolist(), part.weights.tolist(), strict=True)
    )


def drawn(members: Sequence[Kind], game: Game, seat: int) -> Rule:
    """A player who is one of these, drawn once.

    It plays exactly like one who keeps every kind's state, with each kind's chance given its own
    moves so far, and follows them in that proportion. That is a rule, which every engine can play.
    """
    actions, count = game.shape[seat], len(members)
    first, layout = [kind.share for kind in members], list[Any]()
    for kind in members:
        if isinstance(kind.player, Learner | Rule):
            rule, (state,) = rule_and_starts(kind.player, [game], seat)
            code: Any = _Learning(rule, hasattr(rule, "logit"))
        else:
            machine = Machines(kind.player, [game], seat)
            code = _Fixed(machine.policy[0].tolist(), machine.moves[0].tolist())
            state = machine.starts.astype(float).tolist()
        layout.append((code, len(first), len(first) + len(state), kind.tremble))
        first += state
    if len(first) > steps.MAX_STATE:
        raise InputError("the fitted model has too large a state to play. Take one of its kinds.")

    def chance(state: list[float], place: int, action: int) -> float:
        code, begin, end, tremble = layout[place]
        own = code.chances(state[begin:end], actions)[action]
        return state[place] * trembled(own, tremble, actions)  # type: ignore[no-any-return]

    class FittedSubject(Rule):
        def start(self, seat: steps.Seat) -> list[float]:
            return first

        def weight(self, state: list[float], action: int) -> float:
            return sum([chance(state, place, action) for place in range(count)])

        def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
            joint = [chance(state, place, own) for place in range(count)]
            total = sum(joint)
            for place in range(count):
                state[place] = joint[place] / total if total > 0 else state[place]
                code, begin, end, _ = layout[place]
                part = state[begin:end]
                code.learn(part, own, other, earnings)
                for offset in range(end - begin):
                    state[begin + offset] = part[offset]

    del RULES[FittedSubject.keyword]
    return FittedSubject()


def urn(means: Sequence[float], spread: float) -> Rule:
    """A coin drawn from the baseline. It plays like Polya's urn, which gains a ball each move."""

    class DrawnCoin(Rule):
        def start(self, seat: steps.Seat) -> list[float]:
            return [spread, *means]

        def weight(self, state: list[float], action: int) -> float:
            return state[1 + action]

        def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
            for action in range(len(earnings)):
                state[1 + action] += state[0] * ((action == own) - state[1 + action])
            state[0] /= 1 + state[0]

    del RULES[DrawnCoin.keyword]
    return DrawnCoin()


@dataclass(frozen=True)
class _Learning:
    rule: Rule
    by_logit: bool

    def chances(self, state: list[float], actions: int) -> list[float]:
        if self.by_logit:
            logits = [self.rule.logit(state, action) for action in range(actions)]
            weights = [math.exp(logit - max(logits)) for logit in logits]
        else:
            weights = [self.rule.weight(state, action) for action in range(actions)]
        return [weight / sum(weights) for weight in weights]

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        self.rule.learn(state, own, other, earnings)


@dataclass(frozen=True)
class _Fixed:
    policy: list[list[float]]
    moves: list[list[list[int]]]

    def chances(self, state: list[float], actions: int) -> list[float]:
        return [self.policy[int(state[0])][action] for action in range(actions)]

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        state[0] = self.moves[int(state[0])][own][other]
