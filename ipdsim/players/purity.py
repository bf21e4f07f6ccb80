"""An exact answer asks a rule about each state once, and is kept for a while.

So it holds only if the state decides all that the rule does, and only until the code is edited.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.fingerprint import fingerprint, snapshot
from ipdsim.games import Game
from ipdsim.players import steps
from ipdsim.players.player import Player
from ipdsim.players.rule import Rule

TRIAL = 40  # rounds that are played twice


def edition(players: Sequence[Player]) -> str:
    """What changes when a user's rule is edited, or a constant or helper that it uses."""
    kinds = [type(player) for player in players if _is_users(player)]
    return snapshot(*kinds, libraries=["ipdsim"]) if kinds else ""


def code_of(players: Sequence[Player]) -> str:
    """As the edition, but the same in every process and whatever has been drawn meanwhile."""
    kinds = [type(player) for player in players if _is_users(player)]
    return fingerprint(*kinds, libraries=["ipdsim"]) if kinds else ""


@contextmanager
def pure(players: Sequence[Player], game: Game) -> Iterator[str]:
    """Gives the edition, and refuses if a rule draws or remembers anything within the block."""
    before = edition(players)
    if not before:
        yield before
        return
    rules = {seat: player for seat, player in enumerate(players) if isinstance(player, Rule)}
    names = " or ".join(dict.fromkeys(type(r).__name__ for r in rules.values() if _is_users(r)))
    refusal = UnsolvableError(
        f"{names} draws random numbers or changes something outside its state, so it has no exact "
        "answer. Put chances in weight and memory in the state, or simulate with --engine mesa."
    )
    if any(_trial(rule, game, seat) != _trial(rule, game, seat) for seat, rule in rules.items()):
        raise refusal
    try:
        yield before
    finally:  # whatever else went wrong may have come of this
        if edition(players) != before:
            raise refusal


def _is_users(player: Player) -> bool:
    return isinstance(player, Rule) and not type(player).__module__.startswith("ipdsim.")


def _trial(rule: Rule, game: Game, seat: int) -> list[list[float]]:
    """States and policies under fixed moves. They show a generator that is made and dropped."""
    payoffs, seen = game.own_payoffs(seat), [steps.first_state(rule, game, seat)]
    with suppress(InputError):  # play may never make these moves
        for turn in range(TRIAL):
            other, own = divmod(turn % payoffs.size, len(payoffs))
            chances = steps.policy(rule, state := seen[-1], len(payoffs))
            seen += chances, steps.learned(rule, state, own, other, payoffs[:, other].tolist())
    return seen
