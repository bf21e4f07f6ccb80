"""From specifications to the arrays that ``analytic`` works on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from threading import get_ident

from threadpoolctl import ThreadpoolController

from analytic.core.effort import watched
from analytic.core.errors import UnresolvedError
from analytic.learners.ladder import LearnerLadder, are_few, is_abrupt
from analytic.learners.ladder import Player as Arrays
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Span
from analytic.markov.finite import Machine
from analytic.rules.enumeration import sure_rounds
from analytic.rules.ladder import RuleLadder
from analytic.solver.exchangeable import pair_of
from analytic.solver.pair import Pair
from analytic.solver.rules import rule_pair
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.progress import activity
from ipdsim.players import Learner, Player, QLearner, Rule
from ipdsim.players.automaton import Automaton
from ipdsim.players.purity import pure
from ipdsim.solution.adaptive import adaptive
from ipdsim.specifications.match import Horizon, Match, check_match

LONG_WINDOW = 9  # from here a grid is cheaper than the histories

_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def solving(
    match: Match, horizon: Horizon | None = None, *, progress: bool = False
) -> Iterator[Pair]:
    """The match's players as arrays, with one BLAS thread: the products are too small to share.

    With a horizon, the pair may stand for the match over those rounds only.
    """
    check_match(match)
    for player in match.seated:
        if not isinstance(player, Learner | Automaton | Rule | QLearner):
            raise UnsolvableError(
                f"{player} has no exact answer: only learners, rules and automata can be solved. "
                "Use simulate."
            )
    if not match.learns:
        yield _pair(match)  # a tournament has thousands, each quicker than what follows
        return
    with (
        _thread_pools().limit(limits=1, user_api="blas"),
        at_work(progress),
        pure(match.seated, match.game) as edition,
    ):
        pair = _stand_in(match, horizon or Horizon()) or _latest_pair(match, get_ident(), edition)
        try:
            yield pair
        except UnresolvedError as refusal:
            if (rounds := listed_rounds(pair)) is None:
                raise
            raise UnsolvableError(
                f"{refusal} Give fewer rounds: up to {rounds}, with any burn-in, are solved for "
                "every rule. Or use simulate."
            ) from None
        finally:
            pair.ladder.release()


@contextmanager
def at_work(shown: bool) -> Iterator[None]:
    """On a terminal, shows the solver's progress if it lasts."""
    with activity("Solving", "transitions followed", shown=shown) as advance, watched(advance):
        yield


def listed_rounds(pair: Pair) -> int | None:
    """If a player is a rule, how many rounds are solved whatever it is like."""
    return sure_rounds(pair.ladder.tables) if isinstance(pair.ladder, RuleLadder) else None


def span_of(horizon: Horizon) -> Span | None:
    if horizon.continuation is not None:
        return Span.discounted(horizon.continuation, horizon.burn_in)
    return None if horizon.rounds is None else Span(horizon.rounds, horizon.burn_in)


def _pair(match: Match) -> Pair:
    if any(map(_is_rule, match.seated)):
        row, column = (
            (adaptive if _is_rule(player) else seated_player)(match, seat)
            for seat, player in enumerate(match.seated)
        )
        return rule_pair(row, column, match.game.shape)
    return pair_of(seated_player(match, 0), seated_player(match, 1))


def _is_rule(player: Player) -> bool:
    return isinstance(player, Rule | QLearner)


def _stand_in(match: Match, horizon: Horizon) -> Pair | None:
    """Until a window fills it is as good as unbounded memory, so either may stand for the other."""
    if (span := span_of(horizon)) is None or any(map(_is_rule, match.seated)):
        return None
    rounds = span.end + horizon.order - 1
    given = players = [seated_player(match, seat) for seat in (0, 1)]
    if not any(isinstance(p, ScoreLearner) and p.alpha < 1 and is_abrupt(p) for p in given):
        players = [_windowed(player, max(rounds, LONG_WINDOW), None) for player in given]
    if are_few(len(match.game.outcomes), rounds) and not LearnerLadder(*players).has_rungs(rounds):
        players = [_windowed(player, rounds, rounds) for player in given]
    if players == given:
        return None
    pair = pair_of(*players)
    pair.disown_future()
    return pair


def _windowed(player: Arrays, least: int, window: int | None) -> Arrays:
    """With this window, if it is a learner who remembers at least so many rounds."""
    if isinstance(player, Machine) or player.window == window:
        return player
    lasts = player.window is None or player.window >= least
    return replace(player, window=window) if lasts else player


@lru_cache(maxsize=1)
def _latest_pair(match: Match, thread: int, edition: str) -> Pair:
    """Kept, as validate and the plots ask several things of one match. No two threads share it."""
    return _pair(match)


def seated_player(match: Match, seat: int) -> ScoreLearner | Machine:
    """A learner or an automaton, as arrays."""
    player = match.seated[seat]
    if isinstance(player, Automaton):
        return Machine.from_tables(
            *player.tables, player.start, seat=seat, noise=match.noises[seat]
        )
    assert isinstance(player, Learner)
    return ScoreLearner.of(
        match.game.own_payoffs(seat),
        seat,
        player.alpha,
        player.beta,
        window=player.memory,
        noise=match.noises[seat],
        foregone=player.foregone,
        initial=player.initial_scores(match.game, seat),
    )
