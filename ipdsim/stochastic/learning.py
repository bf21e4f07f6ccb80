"""``learn``: let two players learn a stochastic game, and hold them against exact values."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.options import ENGINE
from ipdsim.core.progress import progress_bar
from ipdsim.core.results import Result, Table
from ipdsim.core.text import write_count, write_value
from ipdsim.games.game import SEATS
from ipdsim.games.stochastic import StochasticGameLike, load
from ipdsim.games.stochastic.game import numbers
from ipdsim.specifications.stochastic import options
from ipdsim.specifications.stochastic.rules import IndependentQ, MinimaxQ, NashQ, Rule, Stationary
from ipdsim.specifications.stochastic.training import Training
from ipdsim.stochastic.evaluation import Evaluation, Play, at_start, evaluate
from ipdsim.stochastic.solution import security_values, solve

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DECADES = 3  # that the checkpoints span, up to the last step


class RunningGame(Protocol):
    """An engine, part of the way through a training."""

    def play(self, steps: int) -> None: ...
    def greedy_policy(self, seat: int) -> Floats: ...
    def estimates(self, seat: int) -> Floats: ...


class Checkpoint(NamedTuple):
    """The learners after ``step`` steps.

    The estimates are their own values of the start. The distances of their estimates from the
    exact values are taken over the learners and all reachable states. The rest is exact, for their
    greedy policies: from the start, except the most that a best reply gains in any state.
    """

    step: int
    row_estimate: float
    column_estimate: float
    mean_distance: float
    largest_distance: float
    row_value: float
    column_value: float
    exploitability: float
    largest_gain: float


@dataclass(frozen=True, repr=False, eq=False)
class Learning(Result):
    """What ``learn`` returns: the end of a run, and its history.

    Attributes
    ----------
    training : Training
        The game, the players and the seed.
    engine : str
        The engine that played.
    history : tuple
        At each checkpoint, the ``step``, the learners' estimates, their distance from the exact
        values, and their ``exploitability``. ``to_frame()`` gives it as a table.
    estimates : array [seat, state]
        The learners' own values, with NaN for a player that does not learn.
    evaluation : Evaluation
        What their greedy policies are really worth.
    exact : array [seat, state] or None
        The values from which distances were taken. None means each checkpoint's own evaluation.
    notes : tuple of str
        Remarks on the run, such as which exact values were used.
    start_values : pair of float
        What each learner takes the start to be worth.
    distance, exploitability : float
        In the end, the largest error of an estimate, and what best replies would gain together.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> run = stochastic.learn("big-match", steps=1000, points=4, seed=1, engine="mesa")
    >>> [checkpoint.step for checkpoint in run.history]
    [1, 10, 100, 1000]
    """

    training: Training
    engine: str
    history: tuple[Checkpoint, ...]
    estimates: Floats
    evaluation: Evaluation
    exact: Floats | None
    notes: tuple[str, ...]

    @property
    def seed(self) -> int:
        return self.training.seed

    @property
    def policies(self) -> tuple[Floats, Floats]:
        """The greedy policies [state, action], without exploration."""
        return self.evaluation.policies

    @property
    def start_values(self) -> tuple[float, float]:
        """What each learner takes the start to be worth."""
        return at_start(self.training.game, self.estimates)

    @property
    def exact_start_values(self) -> tuple[float, float] | None:
        return None if self.exact is None else at_start(self.training.game, self.exact)

    @property
    def distance(self) -> float:
        """The largest distance of an estimate from its exact value, in the end."""
        return self.history[-1].largest_distance

    @property
    def exploitability(self) -> float:
        return self.evaluation.exploitability

    @property
    def heading(self) -> str:
        steps = self.history[-1].step
        run = f"{write_count(steps, 'step')}, seed {self.seed}, {self.engine} engine"
        return f"{self.training}\n{run}"

    def report(self) -> Sequence[str | Table]:
        show = self.evaluation.show
        course = [
            [f"{point.step:,}", *map(show, (*point[1:5], *point[-2:]))] for point in self.history
        ]
        titles = ["row's\nestimate", "column's\nestimate", "mean\ndistance", "largest\ndistance"]
        figures = {
            "estimate": self.start_values,
            "exact": self.exact_start_values or (math.nan, math.nan),
            "its policy earns": self.evaluation.start_values,
            "a best reply gains": self.evaluation.gains,
        }
        ends = [[SEATS[i], *(show(pair[i]) for pair in figures.values())] for i in (0, 1)]
        return [
            self.heading,
            Table(
                ["step", *titles, "exploitability\nfrom the start", "largest gain\nin any state"],
                course,
                labels=0,
            ),
            Table(["from the start", *figures], ends),
            *self.notes,
        ]

    def to_dict(self) -> dict[str, Any]:
        training, play = self.training, Play.to_dict(self.evaluation)
        names = "seed", "engine", "start_values", "exact_start_values", "distance", "exploitability"
        return {
            "game": play["game"],
            "discount": play["discount"],
            "players": list(map(str, training.players)),
            "steps": self.history[-1].step,
            "restart": training.restart,
            **{name: getattr(self, name) for name in names},
            "policy_start_values": play["start_values"],
            "gains": self.evaluation.gains,
            "notes": self.notes,
            "history": [point._asdict() for point in self.history],
            "states": play["states"],
            "estimates": self.estimates,
            "policies": play["policies"],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.history).set_index("step")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.stochastic.pictures import plot_learning

        return plot_learning(self, ax)


def learn(
    game: StochasticGameLike,
    players: Any = None,
    *,
    steps: int = options.DEFAULT_STEPS,
    discount: float | None = None,
    restart: float = options.DEFAULT_RESTART,
    points: int = options.DEFAULT_POINTS,
    exact: Play | Floats | None = None,
    seed: int | None = None,
    engine: str = "auto",
    progress: bool = True,
) -> Learning:
    """Train one player against a copy of itself, or a pair of players against each other.

    The result never depends on the engine or the points.

    Parameters
    ----------
    game : StochasticGame, Game, str or path
        A stochastic game, or anything that ``load`` reads, such as ``"soccer"``.
    players : player or pair of players, optional
        ``"minimax-q"``, ``"nash-q"``, ``"friend-q"``, ``"q-learner"`` or ``"random"``, or the
        objects for them. The default is minimax-Q if the rewards have a constant sum, else Nash-Q.
    steps : int, default 1,000,000
        Steps of learning.
    discount : float, optional
        Replaces the game's own weight of the next step: at least 0 and below 1.
    restart : float, default 0.001
        The chance, after any step, that play begins again from the start.
    points : int, default 13
        Times at which the learners are held against ``exact``, evenly spaced on a log scale.
    exact : StochasticSolution, Evaluation or array [seat, state], optional
        The values to hold them against. The default is what ``solve`` finds; for a ``q-learner``
        against a fixed policy, a best reply's values; and for ``minimax-q``, what each player can
        guarantee itself.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    engine : {"auto", "compiled", "mesa"}, default "auto"
        What plays. ``"auto"`` compiles.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> run = stochastic.learn("big-match", discount=0.5, steps=1000, seed=1, engine="mesa")
    >>> round(run.start_values[0], 2), round(run.exact_start_values[0], 2)
    (1.0, 1.0)
    """
    training = Training(load(game, discount=discount), players, seed=seed, restart=restart)
    game, marks = training.game, _marks(options.STEPS(steps), options.POINTS(points))
    engine = "mesa" if ENGINE(engine) == "mesa" else "compiled"
    learners = list(training.learners)
    run, history = _start(training, engine), []
    reference, note = _reference(training, exact)
    for mark in _advance(run, marks, progress):
        estimates = np.full((2, len(game.states)), math.nan)
        for seat in learners:
            estimates[seat] = run.estimates(seat)
        evaluation = evaluate(game, run.greedy_policy(0), run.greedy_policy(1))
        errors = estimates - (evaluation.values if reference is None else reference)
        history.append(_checkpoint(mark, estimates, errors[learners], evaluation))
    notes = (*_describe(training), note)
    return Learning(training, engine, tuple(history), estimates, evaluation, reference, notes)


def _describe(training: Training) -> Iterator[str]:
    row, column = training.players
    for who, player in (
        [("Each", row)]
        if row == column
        else zip(("The row", "The column"), (row, column), strict=True)
    ):
        if isinstance(player, Rule):
            settings = (f"{key} {write_value(value)}" for key, value in player.settings.items())
            yield f"{who} player has {', '.join(settings)}."
        else:
            yield f"{who} player does not learn, so it has no estimate."


def _marks(steps: int, points: int) -> list[int]:
    shares = np.logspace(0, -DECADES, points)
    return sorted({max(round(steps * share), 1) for share in shares.tolist()})


def _start(training: Training, engine: str) -> RunningGame:
    if engine == "mesa":
        from ipdsim.agents.stochastic import StochasticModel

        return StochasticModel(training)
    from ipdsim.kernels.stochastic import CompiledRun

    return CompiledRun(training)


def _advance(run: RunningGame, marks: Sequence[int], progress: bool) -> Iterator[int]:
    """Play up to each mark in turn, in chunks short enough to stop at once on Ctrl-C."""
    from ipdsim.kernels.threads import Pacer

    pacer = Pacer(threading.Event())
    with progress_bar("Learning", marks[-1], shown=progress) as advance:
        for begun, mark in zip([0, *marks], marks, strict=False):
            for first, last in pacer.chunks(begun, mark, 1):
                run.play(last - first)
                advance(last - first)
            yield mark


def _reference(training: Training, exact: Play | Floats | None) -> tuple[Floats | None, str]:
    """The values from which distances are taken, and a sentence that says what they are."""
    game = training.game
    if exact is not None:
        values = exact.values if isinstance(exact, Play) else exact
        shape = 2, len(game.states)
        return numbers(values, "exact [seat, state]", shape), "Distances are from the given values."
    for seat, learner in training.learners.items():
        other = training.players[1 - seat]
        if isinstance(learner, IndependentQ) and isinstance(other, Stationary):
            pair = [other.policy, other.policy]
            pair[seat] = "random"
            pair[seat] = evaluate(game, *pair).best_replies[seat]
            return evaluate(game, *pair).values, "Distances are from the values of a best reply."
    cautious = all(isinstance(learner, MinimaxQ) for learner in training.learners.values())
    if cautious and game.constant_sum is None:
        return security_values(game), "Distances are from what each player can guarantee itself."
    asked = {player.selection for player in training.players if isinstance(player, NashQ)}
    shared = len(asked) == 1 and asked <= options.WEIGHTS.keys()
    selection = asked.pop() if shared else options.DEFAULT_SELECTION
    try:
        solution = solve(game, selection=selection)
    except UnsolvableError as error:
        cause = str(error).split(". ")[0]
        return None, f"{cause}. Distances are from the exact values of the learners' own policies."
    if solution.method == "shapley":
        return solution.values, "Distances are from Shapley's values, over all reachable states."
    return solution.values, (
        f"Distances are from the equilibrium that solve finds with selection {selection}, over all "
        "reachable states. Learners may reach another one: then only exploitability falls to 0."
    )


def _checkpoint(step: int, estimates: Floats, errors: Floats, evaluation: Evaluation) -> Checkpoint:
    game = evaluation.game
    distances = np.abs(errors[:, game.reachable & ~game.terminal])
    return Checkpoint(
        step,
        *at_start(game, estimates),
        float(distances.mean()),
        float(distances.max()),
        *evaluation.start_values,
        evaluation.exploitability,
        evaluation.largest_gain,
    )
