"""What a reader must know about a fit before trusting its numbers."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ipdsim.core.options import Real
from ipdsim.core.text import split_name
from ipdsim.fitting.inference import ENDLESS, FREE, Estimate
from ipdsim.fitting.likelihood import ModelLikelihood
from ipdsim.fitting.ranges import Starts
from ipdsim.fitting.search import SAME, Point, climb, search

SENSITIVITIES, FOREGONE = ("beta", "sensitivity"), ("foregone", "delta")
CLEAR_GAIN = 2.7  # of log-likelihood, which chance gives a spread on its bound once in 100 times


def on_estimates(found: dict[str, Estimate]) -> Iterator[str]:
    free = [name for name, estimate in found.items() if estimate.status == FREE]
    for name, estimate in found.items():
        if estimate.status == ENDLESS:
            way = "grows" if estimate.interval[1] == math.inf else "falls"
            yield (
                f"The likelihood has no maximum: it does not turn down as {name} {way} without "
                f"limit, so {name} is not identified. The values are where the search stopped."
            )
    if free:
        yield (
            f"{', '.join(free)} {'are' if len(free) > 1 else 'is'} not identified: other values "
            "fit as well. Fix a value, or fit fewer parameters."
        )
    if {"alpha", "beta"} <= found.keys() and found["beta"].status == ENDLESS:
        alpha, beta = found["alpha"].value, found["beta"].value
        if 0 < alpha < 0.01:
            yield f"As alpha goes to 0, only alpha x beta = {alpha * beta:.4g} is identified."


def on_defaults(likelihood: ModelLikelihood) -> Iterator[str]:
    """A rule that is only named has nothing to estimate if all its parameters have defaults."""
    for member in likelihood.model.members:
        known = getattr(member.build, "options", {})
        names = [name for name, option in known.items() if isinstance(option, Real)]
        if names and not member.settings:
            yield (
                f"Every parameter of {member.name} keeps its default. To estimate them, write "
                f"{split_name(member.name)[0]}:{','.join(f'{name}=fit' for name in names)}."
            )


def on_rivals(likelihood: ModelLikelihood, best: Point, seed: int) -> Iterator[str]:
    """Two wider models that are known to overturn a fit, if they do so here."""
    model, names = likelihood.model, [item.name for item in likelihood.ranges]

    def wider(*members: object) -> ModelLikelihood:
        changed = replace(model, members=members)  # type: ignore[arg-type]
        return ModelLikelihood(changed, likelihood.sample, likelihood.carry_over)

    if any(member.among_payoffs is not None for member in model.members):
        rival = wider(*(replace(member, among_payoffs=None) for member in model.members))
        point = search(rival, np.random.default_rng(seed), 6)[0]
        if point.total > best.total + 10 * SAME:
            yield (
                "The aspiration is sought among the payoffs. Outside them, where every payoff "
                f"pleases or every one disappoints, the log-likelihood reaches {point.total:.2f}. "
                "To allow that, write aspiration=-inf..inf."
            )
    member = model.members[0]
    scales = [name for name in SENSITIVITIES if name in names]
    weights = [name for name in FOREGONE if name in names]
    if len(model.members) == 1 and member.varies is None and scales and weights:
        rival = wider(replace(member, varies=names.index(scales[0])))
        source = Starts(rival.ranges, likelihood.sample.payoff_range)
        coordinates = source.coordinates(np.array([frames[0] for frames in source.frames]))
        start = coordinates.of(np.insert(best.values, len(member.free), 0.7))
        point = climb(rival, coordinates, start)
        if point.total > best.total + CLEAR_GAIN:
            yield (
                f"Subjects differ in {scales[0]}, which can bias {weights[0]}. With "
                f"{scales[0]}=varies the log-likelihood rises by {point.total - best.total:.1f}, "
                f"and {weights[0]} is {point.values[names.index(weights[0])]:.3f}. Use that model."
            )
