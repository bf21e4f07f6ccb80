"""``fit``."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.core.progress import progress_bar
from ipdsim.fitting import remarks
from ipdsim.fitting.baseline import Baseline
from ipdsim.fitting.fitted import BASELINE, FittedModel
from ipdsim.fitting.inference import ENDLESS, deal_folds, estimates, held_out
from ipdsim.fitting.likelihood import Likelihood, ModelLikelihood
from ipdsim.fitting.models import Model, parse_model
from ipdsim.fitting.population import Part, kinds_of, parts_of
from ipdsim.fitting.predictions import Prediction, Rounds
from ipdsim.fitting.result import Fit
from ipdsim.fitting.sample import IMPOSSIBLE, Sample
from ipdsim.fitting.search import Point, agreeing, search
from ipdsim.games import GameLike
from ipdsim.specifications.fit_options import CARRY_OVER, SEED, STARTS
from ipdsim.specifications.play import Play, read_play


def fit(
    data: Any,
    models: Any,
    *more: Any,
    game: GameLike | None = None,
    columns: str | Mapping[str, Any] | None = None,
    actions: str | Mapping[Any, Any] | None = None,
    by: str | None = None,
    carry_over: str | bool = "both",
    starts: int = 10,
    seed: int | None = 0,
    progress: bool = True,
) -> Fit:
    """Fit players to recorded play by maximum likelihood, and rank them on held-out subjects.

    Parameters
    ----------
    data : path or DataFrame
        A row for each subject and round, or for each pair and round.
    models, *more
        One or several, or a list: a player's text, a class of rule, a player or a ``Mixture``.
        Parameters without a default are estimated. ``name=fit`` frees another, ``name=0..2`` does
        so within a range, ``name=varies`` lets it differ between subjects, and a number fixes it.
        ``alld+tft`` is a mixture. A baseline of subjects who differ but do not learn is added.
    game : Game, str or path, optional
        The game that was played. Without it, recorded payoffs may spell it out.
    columns : str or mapping, optional
        The column for each role, as in ``subject=id,match=game,action=choice,R=reward``.
    actions : str or mapping, optional
        The action for each of the table's labels, as in ``1=C,0=D``.
    by : str, optional
        A column, each of whose values is fitted by itself.
    carry_over : {"both", "yes", "no"}, default "both"
        Whether a rule keeps its state from one match to the next. ``both`` fits each.
    starts : int, default 10
        Starts of the search. Up to three times as many are made if few agree.
    seed : int, default 0
        Of the starts, the held-out folds and any simulated prediction.
    progress : bool, default True
        Show a bar if the work is long.

    Examples
    --------
    >>> import ipdsim, pandas as pd
    >>> play = pd.DataFrame({"subject": [1] * 4 + [2] * 4, "round": [1, 2, 3, 4] * 2})
    >>> play["action"], play["other"] = [*"CDDCCCDC"], [*"DDCCCDDC"]
    >>> round(ipdsim.fit(play, "tft")["tft"].parameters["tremble"], 3)
    0.125
    """
    listed = [*(models if isinstance(models, list | tuple) else [models]), *more]
    if not listed:
        raise InputError("fit needs a model, such as learner or alld+tft.")
    # The baseline is always there, so it need not be asked for.
    wanted = [parse_model(one) for one in listed if not (isinstance(one, str) and one == BASELINE)]
    words = {True: "yes", False: "no"}
    carry = CARRY_OVER(words[carry_over] if isinstance(carry_over, bool) else carry_over)
    starts, seed = STARTS(starts), SEED(seed or 0)
    play = read_play(data, game, columns=columns, actions=actions, by=by)
    notes = [*play.notes, *_on_start(play)]
    fitted: list[FittedModel] = []
    treatments = list(dict.fromkeys(play.treatments))
    with (
        threadpool_limits(1, "blas"),  # the products are too small to share
        progress_bar("Fitting", len(treatments), shown=progress) as advance,
    ):
        for treatment in treatments:
            sample = Sample(play.take((np.array(play.treatments) == treatment)[play.subject]))
            likelihoods = [*_likelihoods(wanted, sample, carry), Baseline(sample)]
            job = _Job(Rounds(sample), treatment if by else None, starts, seed)
            done = []
            for likelihood in likelihoods:
                done.append(job.fitted(likelihood))
                advance(1 / len(likelihoods))
            fitted += _ranked(done, sample)
    return Fit(play, tuple(fitted), by, seed, tuple(notes))


def _on_start(play: Play) -> list[str]:
    if (first := play.round.min()) <= 1:
        return []
    if play.columns.get("subject", "").casefold().startswith("replicate+"):
        raise InputError(
            f"the record begins in round {first}, so what the players had learnt by then is "
            "unknown. Record from round 1, without a burn-in."
        )
    return [f"The table begins in round {first}, which is fitted as the subjects' first."]


def _likelihoods(models: Sequence[Model], sample: Sample, carry: str) -> list[Likelihood]:
    ways = {"both": (False, True), "no": (False,), "yes": (True,)}[carry]
    return [
        ModelLikelihood(model, sample, way)
        for model in models
        for way in (ways if model.learns and sample.has_later_matches else (False,))
    ]


@dataclass(frozen=True)
class _Job:
    """What the fits to one sample share. Each draws from the same seed, so none affects another."""

    rounds: Rounds
    treatment: str | None
    starts: int
    seed: int

    def fitted(self, likelihood: Likelihood) -> tuple[FittedModel, Floats | None]:
        """The model, and each subject's held-out log-likelihood."""
        sample = likelihood.sample
        maxima = search(likelihood, np.random.default_rng(self.seed), self.starts)
        if isinstance(likelihood, ModelLikelihood):
            likelihood.check(maxima[0].values)
        best, found = estimates(likelihood, maxima)
        named = {item.name: own for item, own in zip(likelihood.ranges, found, strict=True)}
        values = likelihood.normalised(best.values[None])[0][0]
        notes, total = list(remarks.on_estimates(named)), float(likelihood(values[None]).sum())
        if agreeing(maxima) == 1 and len(maxima) > 1 and not notes:
            notes.append(f"Only 1 of {len(maxima)} starts reached this maximum. Try more starts.")
        if impossible := _impossible(likelihood, best):
            total = -math.inf
            notes.insert(
                0,
                f"It gives no chance to {impossible:,} of the choices, so its likelihood is 0, and "
                "its estimates use the others. Add opening=fit if it has one, or tremble=fit.",
            )
        folds = deal_folds(sample.clusters, np.random.default_rng(self.seed))
        scores = (
            held_out(likelihood, best, folds) if sample.clusters > 1 and not impossible else None
        )
        if isinstance(likelihood, ModelLikelihood):
            notes += remarks.on_defaults(likelihood)
            settled = not impossible and all(own.status != ENDLESS for own in found)
            notes += remarks.on_rivals(likelihood, best, self.seed) if settled else ()
        fitted = FittedModel(
            **self._identity(likelihood, values),
            treatment=self.treatment,
            estimates=named,
            log_likelihood=total,
            bic=likelihood.size * math.log(len(sample.play)) - 2 * total,
            starts=(agreeing(maxima), len(maxima)),
            notes=tuple(notes),
            rounds=self.rounds,
        )
        return fitted, scores

    def _identity(self, likelihood: Likelihood, values: Floats) -> dict[str, Any]:
        if isinstance(likelihood, Baseline):
            means = {seat: own[0] for seat, own in likelihood.means(values[None]).items()}
            either = next(iter(means.values()))
            coins = tuple((float(values[-1]), *means.get(seat, either).tolist()) for seat in (0, 1))
            return {
                "model": BASELINE,
                "coins": coins,
                "predict": partial(self.rounds.steady, means),
            }
        assert isinstance(likelihood, ModelLikelihood)
        model, parts = likelihood.model, parts_of(likelihood, values)
        return {
            "model": model.name,
            "carry_over": likelihood.carry_over,
            "kinds": kinds_of(parts),
            "members": tuple(member.name for member in model.members if likelihood.simplexes),
            "predict": partial(self._predicted, parts, likelihood.carry_over),
        }

    def _predicted(self, parts: Sequence[Part], carry_over: bool) -> Prediction | None:
        try:
            return self.rounds.predict(parts, carry_over, self.seed)
        except InputError:  # a rule may fail on play that the data never showed it
            return None


def _impossible(likelihood: Likelihood, best: Point) -> int:
    """The choices that have no chance, each of which gains this much from a higher floor."""
    gain = likelihood(best.values[None], floor=IMPOSSIBLE * math.e).sum() - best.total
    return max(round(float(gain)), 0)


def _ranked(done: list[tuple[FittedModel, Floats | None]], sample: Sample) -> list[FittedModel]:
    """The best first. The baseline comes last in ``done``."""
    baseline = done[-1][1]
    done = sorted(done, key=lambda one: (math.inf if one[1] is None else -one[1].sum(), one[0].bic))
    best, ranked = done[0][1], []
    for model, scores in done:
        if scores is not None and best is not None and baseline is not None:
            errors = np.sqrt(np.diag(sample.variance(np.array([scores - best, scores - baseline]))))
            model = replace(
                model,
                held_out=float(scores.sum()),
                held_out_difference=float((scores - best).sum()),
                held_out_stderr=float(errors[0]),
                over_baseline=float((scores - baseline).sum()),
                over_baseline_stderr=float(errors[1]),
            )
        ranked.append(model)
    return ranked
