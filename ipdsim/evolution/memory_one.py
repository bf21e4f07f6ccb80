"""Open-ended evolution among memory-one strategies, whose every match is solved as it arises."""

from collections.abc import Sequence

from ipdsim.core.errors import InputError
from ipdsim.evolution.chains import Chains
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.open_ended import OpenEnded, Payoffs
from ipdsim.evolution.setting import Setting
from ipdsim.games import Game
from ipdsim.kernels import memory_one as compiled
from ipdsim.players import Automaton, Player
from ipdsim.specifications.run import Run

DEFAULT_MUTANTS = 2_000_000  # of one chain. All of them then take some 15 seconds of one core


def run_memory_one(
    mutants: Mutants, setting: Setting, starts: Sequence[Player], run: Run
) -> Chains:
    game, horizon = setting.game, setting.horizon
    mutants.example.seated(game, 0)  # which refuses a game that is not 2x2
    R, S, T, P = game.dilemma_payoffs(0).values()
    continuation = horizon.continuation
    restart = compiled.LONG_RUN_RESTART if continuation is None else 1 - continuation
    matches = compiled.Matches(
        (R, S, T, P), float(setting.noise), horizon.burn_in, horizon.rounds or 0, float(restart)
    )
    chains = OpenEnded(mutants, setting, [_chances(player, game) for player in starts], run)
    payoffs = Payoffs(compiled.mutate, lambda: matches)
    return chains.play(payoffs, setting.steps or DEFAULT_MUTANTS).chains


def _chances(player: Player, game: Game) -> list[float]:
    """A memory-one player's chances of cooperating: after each outcome, then at first."""
    seated, cooperative = player.seated(game, 0), game.cooperative[0]
    if isinstance(seated, Automaton):
        policy, transitions = seated.tables
        order = [cooperative, 1 - cooperative]
        after = policy[:, cooperative][transitions[:, order][:, :, order]].reshape(-1, 4)
        if (after == after[0]).all():
            return [*after[0].tolist(), float(policy[seated.start, cooperative])]
    raise InputError(
        f"memory-one mutants need a first resident that is memory-one, got {player}. "
        "Give one such as tft, or none for alld."
    )
