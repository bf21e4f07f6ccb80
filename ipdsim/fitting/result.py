"""What ``fit`` returns, and how it reads."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import stdtrit

from ipdsim.core.errors import unknown
from ipdsim.core.results import Result, Table, show
from ipdsim.core.text import write_count
from ipdsim.fitting.fitted import BASELINE, SCORES, FittedModel
from ipdsim.fitting.inference import QUANTILE, Estimate
from ipdsim.fitting.predictions import MAX_CHOICES
from ipdsim.specifications.play import Play

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SINGLE_ROUNDS = 10  # later ones are shown in spans that double
FEW_CLUSTERS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """What ``fit`` returns: the fitted models, in order of merit.

    ``fit["learner"]`` is the best of that name, and ``fit["learner", "high"]`` the best in the
    treatment ``high``.

    Attributes
    ----------
    models : tuple of FittedModel
        The best first within each treatment.
    best : FittedModel
        The first in the ranking, or with ``by`` in the first treatment's.
    rankings : dict
        The models of each treatment. Without ``by`` the one key is None.
    play
        The recorded play as it was read.
    by, seed
        The column that parts the treatments, if any, and the seed of the search.
    notes : tuple of str
        Cautions about the data and the fits.

    Examples
    --------
    >>> import pandas as pd
    >>> from ipdsim import fit
    >>> play = pd.DataFrame({"subject": 1, "round": [1, 2, 3, 4], "action": [*"CDCC"]})
    >>> fit(play.assign(other=[*"DCCD"]), "alld", "tft").best.model
    'tft'
    """

    play: Play
    models: tuple[FittedModel, ...]
    by: str | None
    seed: int
    notes: tuple[str, ...]

    @property
    def best(self) -> FittedModel:
        """The first in the ranking, or with ``by`` in the first treatment's."""
        return self.models[0]

    @property
    def rankings(self) -> dict[str | None, list[FittedModel]]:
        """The models of each treatment. Without ``by`` the one key is None."""
        rankings: dict[str | None, list[FittedModel]] = {}
        for model in self.models:
            rankings.setdefault(model.treatment, []).append(model)
        return rankings

    def __getitem__(self, key: str | tuple[str, Any]) -> FittedModel:
        name, treatment = (key, None) if isinstance(key, str) else (key[0], str(key[1]))
        if treatment not in self.rankings:
            raise unknown("treatment", treatment, filter(None, self.rankings))
        ranking = self.rankings[treatment]
        for model in ranking:
            if name in (model.model, model.label, f"{model.label}, afresh"):
                return model
        raise unknown("model", name, [model.label for model in ranking])

    def report(self) -> Sequence[str | Table]:
        play = self.play
        games = str(play.game) if len(play.games) == 1 else f"{len(play.games):,} games"
        head = [f"{_size(play)}{f', in {games}' * play.has_payoffs}."]
        head.append(
            "Columns: " + ", ".join(f"{r}={name}" for r, name in play.columns.items()) + "."
        )
        if play.unplayed:
            head.append(f"Left out as unplayed: {write_count(play.unplayed, 'row')}.")
        parts: list[str | Table] = ["\n".join([*head, *self.notes])]
        for treatment, ranking in self.rankings.items():
            if treatment is not None:
                parts.append(f"== {self.by} {treatment}: {_size(ranking[0].rounds.sample.play)} ==")
            parts += [_ranking(ranking), "\n".join(verdict(ranking)), _estimates(ranking)]
            if notes := [f"{model.label}: {note}" for model in ranking for note in model.notes]:
                parts.append("\n".join(notes))
            parts += _predictions(ranking)
        return parts

    def to_dict(self) -> dict[str, Any]:
        play = self.play
        verdicts = [
            line if treatment is None else f"{treatment}: {line}"
            for treatment, ranking in self.rankings.items()
            for line in verdict(ranking)
        ]
        return {
            "models": [model.to_dict() for model in self.models],
            "choices": len(play),
            "subjects": len(play.subjects),
            "matches": int(play.opens.sum()),
            "unplayed": play.unplayed,
            "game": play.game.to_dict() if play.has_payoffs and len(play.games) == 1 else None,
            "columns": play.columns,
            "by": self.by,
            "seed": self.seed,
            "notes": [*self.notes, *verdicts],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each model, with its scores and its estimates."""
        import pandas as pd

        keys = ["treatment"] * (self.by is not None) + ["model", "carry_over", *SCORES]
        rows = [
            m.parameters | m.shares | {key: getattr(m, key) for key in keys} for m in self.models
        ]
        frame = pd.DataFrame(rows)
        return frame[[*keys, *frame.columns.drop(keys)]]

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Observed and predicted play by round, and the ranking. On ``ax``, the first alone."""
        from ipdsim.fitting.picture import plot_fit

        return plot_fit(self, ax)


def verdict(ranking: Sequence[FittedModel]) -> Iterator[str]:
    """What the ranking shows, and what it does not."""
    best, clusters = ranking[0], ranking[0].rounds.sample.clusters
    if clusters == 1:
        yield (
            "With one subject or cluster none can be held out. Models are ranked by BIC, and the "
            "intervals take the choices as independent."
        )
        return
    limit = stdtrit(clusters - 1, QUANTILE)
    near = [
        model.label
        for model in ranking[1:]
        if model.held_out_difference is not None
        and -model.held_out_difference <= limit * (model.held_out_stderr or 0) + 1e-6
    ]
    yield f"On held-out subjects the best is {best.label}." + (
        f" It is not clearly ahead of {'; '.join(near)}." if near else ""
    )
    others = [model for model in ranking if model.model != BASELINE]
    weak = [
        m.label
        for m in others
        if (m.over_baseline or 0) <= limit * (m.over_baseline_stderr or 0) + 1e-6
    ]
    if 0 < len(weak) < len(others):
        yield f"Not clearly ahead of the baseline, so no evidence of learning: {'; '.join(weak)}."
    elif weak:
        yield (
            "No model clearly beats the baseline of subjects who differ but do not learn, so these "
            "estimates are no evidence of learning."
        )
    if clusters < FEW_CLUSTERS:
        yield f"With only {clusters} subjects or clusters, the errors are rough and intervals wide."


def _size(play: Play) -> str:
    return f"{write_count(len(play), 'choice')} by {write_count(len(play.subjects), 'subject')}"


def _ranking(ranking: Sequence[FittedModel]) -> Table:
    def gap(value: float | None, error: float | None) -> str:
        return "" if not (value or error) else f"{value:+z.1f} +- {error:.1f}"

    rows = [
        [
            str(rank),
            model.label,
            "n/a" if model.held_out is None else f"{model.held_out:.1f}",
            gap(model.held_out_difference, model.held_out_stderr),
            gap(model.over_baseline, model.over_baseline_stderr),
            f"{model.log_likelihood:z.2f}",
            f"{model.bic:.1f}",
        ]
        for rank, model in enumerate(ranking, 1)
    ]
    header = ["", "model", "held out", "from the best", "from baseline", "log-likelihood", "BIC"]
    return Table(header, rows, labels=2)


def _estimates(ranking: Sequence[FittedModel]) -> Table:
    rows = [
        [
            model.label * (place == 0),
            f"share of {name}" if name in model.members else name,
            *_cells(found),
        ]
        for model in ranking
        for place, (name, found) in enumerate(model.estimates.items())
    ]
    return Table(["model", "parameter", "estimate", "95% interval", "stderr"], rows, labels=2)


def _cells(found: Estimate) -> list[str]:
    low, high = (f"{end:z.4g}" if math.isfinite(end) else str(end) for end in found.interval)
    error = found.status or (show(None) if found.stderr is None else f"{found.stderr:.3g}")
    return [f"{found.value:z.6g}", f"{low} to {high}", error]


def spans(count: int) -> list[slice]:
    """The first rounds singly, and then ever longer spans."""
    ends = list(range(min(count, SINGLE_ROUNDS) + 1))
    while ends[-1] < count:
        ends.append(min(2 * ends[-1], count))
    return [slice(*pair) for pair in pairwise(ends)]


def _predictions(ranking: Sequence[FittedModel]) -> list[str | Table]:
    rounds, game = ranking[0].rounds, ranking[0].rounds.sample.play.game
    made = [model.prediction for model in ranking]
    columns = [rounds.observed, *(own.shares if own else None for own in made)]
    rows = []
    for span in [*spans(len(rounds.choices)), slice(None)]:
        label = "all" if span.stop is None else f"{span.start + 1}-{span.stop}"
        weights = rounds.choices[span]
        shares = [
            "n/a" if own is None else f"{np.average(own[span, 0], weights=weights):z.3f}"
            for own in columns
        ]
        single = span.stop is not None and span.stop == span.start + 1
        rows.append([str(span.stop) if single else label, f"{weights.sum():,}", *shares])
    marks = [
        f"{rank}{'*' * bool(own and own.error is not None)}" for rank, own in enumerate(made, 1)
    ]
    action = " or ".join(dict.fromkeys(game.cooperative_names))
    text = f"The share of {action} by round, and each model's when it meets itself in such matches."
    text += " The models are numbered as ranked."
    if rounds.choices.sum() < len(rounds.sample.play):
        text += f" This covers each subject's first {MAX_CHOICES:,} choices."
    if errors := [own.error for own in made if own and own.error is not None]:
        text += f" A * marks a simulation (overall error {max(errors):.4f}); the rest are exact."
    if None in made:
        text += " A model with n/a meets a fault in its own play."
    return [
        text,
        Table(["round", "choices", "observed", *(f"model {mark}" for mark in marks)], rows),
    ]
