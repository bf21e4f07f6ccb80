"""A result of ``evolve`` in words and tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytic.core.arrays import Floats, log
from analytic.evolution.replicator import RestPoint
from ipdsim.core.results import Table, show_estimate, show_solved
from ipdsim.core.text import write_count
from ipdsim.evolution.averages import UNSETTLED, Averages
from ipdsim.evolution.kinds import PAYOFF

if TYPE_CHECKING:
    from ipdsim.evolution.result import Evolution

MAX_MATRIX = 12  # kinds whose matrix fits across a terminal
MAX_LISTED = 24  # kinds, or rest points
MAX_PARTS = 8  # of the mutants' ranges, which a picture shows better


def evolution_report(result: "Evolution") -> list[str | Table]:
    parts: list[str | Table] = [f"{result.setting}\n{_method(result)}"]
    if result.limit:
        parts += _rest_points(result, result.limit.rest_points)
    if not np.isnan(result.cooperation):
        parts += _averages(result)
    return [*parts, *_matrices(result), *result.notes]


def show_chance(log_chance: float) -> str:
    """Four digits of a chance, however far below the least float it is."""
    if log_chance > -700 or log_chance == -math.inf:
        return f"{math.exp(log_chance):.4g}"
    exponent = math.floor(decimal := log_chance / math.log(10))
    if exponent < -1e9:  # the logarithm no longer holds the leading digits
        return f"10^({decimal:.4g})"
    digits, _, carry = f"{10 ** (decimal - exponent):.3e}".partition("e")
    return f"{digits}e{exponent + int(carry)}"


def _method(result: "Evolution") -> str:
    setting, chains, lines = result.setting, result.chains, []
    if setting.mutants and result.starts:
        lines.append(
            f"Random mutants: {setting.mutants}, starting from {' and '.join(result.starts)}"
        )
    elif setting.mutants:
        lines.append(f"Random mutants of {len(result.players):,} kinds: {setting.mutants}")
    if result.kinds and (sampled := result.kinds.sampled):
        lines.append(f"Payoffs from {sampled.replicates:,} runs of each match, seed {sampled.seed}")
    if chains and (between := chains.interpolation):
        ways = [f"{between.solved:,} matches solved"] if between.solved else []
        if between.simulated:
            ways.append(f"{between.simulated:,} matches run {between.match_replicates:,} times")
        lines.append(f"Payoffs interpolated between {between.anchors} anchors: {', '.join(ways)}")
    if chains:
        steps = write_count(chains.steps, "step" if setting.mutation else "mutant")
        lines.append(
            f"{write_count(chains.replicates, 'chain')} of {steps} after {chains.warm_up:,} "
            f"uncounted, seed {chains.seed}"
        )
    elif result.exact:
        counts = result.exact.long_run.counts
        title = "The long run of those payoffs" if result.seed is not None else "Exact long run"
        lines.append(title + ("" if counts is None else f" over {len(counts):,} states"))
    return "\n".join(lines)


def _averages(result: "Evolution") -> Iterator[str | Table]:
    count, found = len(result.players), result.averages
    between = result.chains.interpolation if result.chains else None
    order, most = np.arange(count), MAX_PARTS if between else MAX_LISTED
    if result.setting.mutants or count > MAX_LISTED:
        order = np.argsort(-result.log_abundance, kind="stable")[:most]
    header = ["95% interval", "standard error"] if found.errors is None else []
    beside = result.exact.averages if result.chains and result.exact else None
    header += ["exact"] if beside else []

    def row(label: str, place: int) -> list[str]:
        cells = _cells(found, place)
        if result.exact and not result.chains and place < count and found.values[place] < 1e-300:
            cells[0] = show_chance(result.log_abundance[place])
        return [label, *cells, *(_cells(beside, place)[:1] if beside else [])]

    if result.limit:
        yield "Equal shares lead to:"
    kind = "resident" if between else "nearest pure strategy" if result.starts else "kind"
    yield Table([kind, "abundance", *header], [row(result.players[i], i) for i in order.tolist()])
    if result.setting.mutants and any(name.startswith("DDDD") for name in result.players):
        yield "A pure strategy is named by its moves after CC, CD, DC and DD, own move first."
    if count > most:
        yield f"Those are the commonest. The JSON lists all {count:,}."
    labels = enumerate(["cooperation", "payoff", *result.means], count)
    yield Table(["", "average", *header], [row(label, place) for place, label in labels])
    if between:
        yield "The intervals and standard errors include the error of interpolating."
    if result.error is not None:
        yield f"Each abundance is computed to within {result.error.max():.1e}."
    if result.agrees and UNSETTLED in found.notes:
        yield "The chains have not settled, so they hardly test the exact answer."
    elif result.agrees is not None:
        yield f"The chains {'agree' if result.agrees else 'DISAGREE'} with the exact answer."


def _cells(found: Averages, place: int) -> list[str]:
    value = float(found.values[place])
    if found.stderr is None:
        error = 0 if found.errors is None else float(found.errors[place])
        return [show_solved(value if abs(value) > error else 0, error)]
    low, high = found.ends[:, place].tolist()
    stderr = float(found.stderr[place])
    return show_estimate(value, (low, high), None if math.isnan(stderr) else stderr)


def _rest_points(result: "Evolution", points: Sequence[RestPoint]) -> Iterator[str | Table]:
    ranked = sorted(points, key=lambda one: ("stable", "neutral", "unstable").index(one.stability))
    rows = []
    for point in ranked[:MAX_LISTED]:
        present = np.flatnonzero(point.shares)
        mix = (f"{show_solved(point.shares[i], point.error)} {result.players[i]}" for i in present)
        name = result.players[present[0]] if len(present) == 1 else " + ".join(mix)
        name += "" if point.isolated else " (one of many)"
        rows.append([name, point.stability, "yes" if point.evolutionarily_stable else "no"])
    yield Table(["rest point", "stability", "evolutionarily stable"], rows, labels=3)
    if len(points) > MAX_LISTED:
        yield f"The JSON lists all {len(points):,} rest points."
    if any(point.stability == "neutral" for point in points):
        yield "At a neutral point no small change grows at first order, and some do not shrink."
    if not all(point.isolated for point in points):
        yield (
            "One of many stands for a line or face of rest points with the same kinds. Part of it "
            "may be open to invasion, and all of it is if the point shown is."
        )
    yield f"Evolutionarily stable kinds: {', '.join(result.evolutionarily_stable or ['none'])}."


def _matrices(result: "Evolution") -> Iterator[str | Table]:
    if result.kinds is None:
        return
    if (count := len(result.players)) > MAX_MATRIX:
        yield "The matrices of payoffs and fixation chances are in the JSON."
        return
    tried = result.chains.fixation if result.chains else None
    if (logs := result.log_fixation) is not None:
        exact = result.exact is not None and result.exact.log_fixation is not None
        yield (
            f"The {'exact ' * bool(tried and exact)}chance that one mutant (column) takes over the "
            f"residents (row). Without selection it is {1 / result.setting.size:.4g}."
        )
        ends = log(tried.ends).reshape(2, count, count) if tried and not exact else None
        if result.exact and result.exact.log_fixation_interval is not None:
            ends = result.exact.log_fixation_interval
        yield _matrix(result.players, logs, ends, show_chance)
    yield "The row kind's payoff against the column kind:"
    sampled = result.kinds.sampled
    ends = sampled.interval[:, PAYOFF] if sampled else None
    yield _matrix(result.players, result.kinds.payoffs, ends, "{:.5g}".format)


def _matrix(
    players: Sequence[str], values: Floats, ends: Floats | None, shown: Callable[[float], str]
) -> Table:
    """Long names would make it too wide, so they head their columns by number."""
    numbered = max(map(len, players)) > 10
    heads = [str(place + 1) if numbered else name for place, name in enumerate(players)]
    rows = []
    for place, (head, name) in enumerate(zip(heads, players, strict=True)):
        rows.append([f"{head} {name}" if numbered else name, *map(shown, values[place])])
        if ends is not None:
            rows.append(["  95% from", *map(shown, ends[0, place])])
            rows.append(["  to", *map(shown, ends[1, place])])
    return Table(["", *heads], rows)
