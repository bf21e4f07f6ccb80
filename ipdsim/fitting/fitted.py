"""One fitted model, which is also a player."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

from ipdsim.core.errors import InputError
from ipdsim.fitting.inference import Estimate
from ipdsim.fitting.population import Kind, drawn, urn
from ipdsim.fitting.predictions import Prediction, Rounds
from ipdsim.games import Game
from ipdsim.players import Player

BASELINE = "baseline"
SCORES = "log_likelihood", "bic", "held_out", "held_out_difference", "held_out_stderr"


@dataclass(frozen=True, kw_only=True, repr=False)
class FittedModel(Player):
    """A model with its estimates. As a player, it is one subject in its first match.

    Attributes
    ----------
    model, carry_over, treatment
        What was fitted, and to which value of ``by``.
    parameters, shares, stderr, interval, status
        By name. The last three cover both parameters and shares.
    log_likelihood, bic, held_out
        ``held_out`` is the log-likelihood of subjects who were left out of the fit.
    held_out_difference, held_out_stderr
        From the best model's ``held_out``.
    over_baseline, over_baseline_stderr
        The same from the baseline's.
    kinds
        The subjects that it describes, each with a ``player``, a ``share`` and a ``tremble``.
    player
        The plain player with the estimates, if all subjects are that one, or else this model.
    starts
        How many starts of the search reached the best fit, and how many there were.
    notes
        Cautions about this fit.
    estimates, members
        The raw estimates by name, and the names of a mixture's members.
    coins
        For the baseline, the spread and the means of the subjects' fixed chances, by seat.
    rounds, predict
        The data's matches, and the function behind ``prediction``, its play against itself in them.

    Examples
    --------
    >>> import ipdsim, pandas as pd
    >>> play = pd.DataFrame({"subject": 1, "round": [1, 2, 3, 4], "action": [*"CCCD"]})
    >>> fitted = ipdsim.fit(play.assign(other="C"), "allc")["allc"]
    >>> round(ipdsim.solve(ipdsim.Match(fitted, "allc")).frequencies["CC"], 3)
    0.75
    """

    keyword = "fitted"

    model: str
    kinds: tuple[Kind, ...] = ()
    coins: tuple[tuple[float, ...], ...] = ()  # the baseline's spread and means, by seat
    carry_over: bool = field(compare=False, default=False)
    treatment: str | None = field(compare=False, default=None)
    estimates: dict[str, Estimate] = field(compare=False)
    members: tuple[str, ...] = field(compare=False, default=())
    log_likelihood: float = field(compare=False)
    bic: float = field(compare=False)
    held_out: float | None = field(compare=False, default=None)
    held_out_difference: float | None = field(compare=False, default=None)
    held_out_stderr: float | None = field(compare=False, default=None)
    over_baseline: float | None = field(compare=False, default=None)
    over_baseline_stderr: float | None = field(compare=False, default=None)
    starts: tuple[int, int] = field(
        compare=False
    )  # how many reached the best, and how many there were
    notes: tuple[str, ...] = field(compare=False, default=())
    rounds: Rounds = field(compare=False)
    predict: Callable[[], Prediction | None] = field(compare=False)

    @property
    def label(self) -> str:
        return f"{self.model}, carried over" if self.carry_over else self.model

    @property
    def parameters(self) -> dict[str, Any]:
        return {n: found.value for n, found in self.estimates.items() if n not in self.members}

    @property
    def shares(self) -> dict[str, float]:
        return {name: self.estimates[name].value for name in self.members}

    @property
    def stderr(self) -> dict[str, float | None]:
        return {name: found.stderr for name, found in self.estimates.items()}

    @property
    def interval(self) -> dict[str, tuple[float, float]]:
        return {name: found.interval for name, found in self.estimates.items()}

    @property
    def status(self) -> dict[str, str]:
        return {name: found.status for name, found in self.estimates.items() if found.status}

    @property
    def player(self) -> Player:
        """The plain player with the estimates, if all subjects are that one, or else this model."""
        alone = len(self.kinds) == 1 and not self.kinds[0].tremble
        return self.kinds[0].player if alone else self

    @cached_property
    def prediction(self) -> Prediction | None:
        """Its play against itself in the data's matches, or None if it meets a fault there."""
        return self.predict()

    def seated(self, game: Game, seat: int) -> Player:
        if len(self.kinds) == 1:
            return self.kinds[0].seated(game, seat)
        if self.kinds:
            return drawn(self.kinds, game, seat)
        spread, *means = self.coins[seat]
        if len(means) != game.shape[seat]:
            raise InputError(f"the baseline was fitted to {len(means)} actions, got {game}.")
        return urn(means, spread)

    def lottery(self, game: Game, seat: int) -> list[tuple[float, Player]]:
        return [(kind.share, kind.seated(game, seat)) for kind in self.kinds] or [(1.0, self)]

    def with_parameters(self, **changes: Any) -> NoReturn:
        raise InputError("a fitted model keeps its estimates. Change its .player instead.")

    def to_dict(self) -> dict[str, Any]:
        scores = *SCORES, "over_baseline", "over_baseline_stderr"
        return {
            "model": self.model,
            "carry_over": self.carry_over,
            **({} if self.treatment is None else {"treatment": self.treatment}),
            "parameters": self.parameters,
            **({"shares": self.shares} if self.members else {}),
            "stderr": self.stderr,
            "interval": self.interval,
            "status": self.status,
            **{name: getattr(self, name) for name in scores},
            "starts": dict(zip(("agreeing", "tried"), self.starts, strict=True)),
            "player": str(self.kinds[0].player) if len(self.kinds) == 1 else None,
            "predictions": self._predictions(),
            "notes": list(self.notes),
        }

    def _predictions(self) -> dict[str, Any] | None:
        rounds, made = self.rounds, self.prediction
        if made is None:
            return None
        return {
            "exact": made.error is None,
            "stderr": made.error,
            "cooperation": {
                "observed": rounds.overall(rounds.observed),
                "predicted": rounds.overall(made.shares),
            },
            "round": list(range(1, len(rounds.choices) + 1)),
            "choices": rounds.choices.tolist(),
            "observed": rounds.observed[:, 0].tolist(),
            "predicted": made.shares[:, 0].tolist(),
            "actions": {
                name: {
                    "observed": rounds.observed[:, at].tolist(),
                    "predicted": made.shares[:, at].tolist(),
                }
                for at, name in enumerate(rounds.names, 1)
            },
        }

    def __str__(self) -> str:
        return f"fitted {self.model}" if self.player is self else str(self.player)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={found.value:.6g}" for name, found in self.estimates.items())
        return f"<{self.label}: {values}>"
