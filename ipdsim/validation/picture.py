"""The picture of a validation."""

from contextlib import suppress
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.core.errors import UnsolvableError
from ipdsim.plots.cooperation import draw_distributions
from ipdsim.plots.frequencies import Bars, draw_bars, draw_paths, look
from ipdsim.plots.style import panels
from ipdsim.simulation.picture import running_frequencies, simulated_distribution
from ipdsim.solution import expected_path
from ipdsim.solution.payoffs import lock_in_line
from ipdsim.solution.picture import exact_distributions, lock_in_brief

if TYPE_CHECKING:
    from ipdsim.simulation.result import Trajectory
    from ipdsim.validation import Validation


def plot_validation(validation: "Validation", ax: Axes | None) -> Figure:
    """Simulated against exact frequencies and, with a trajectory, paths and distributions."""
    trajectory = validation.simulation.trajectory if ax is None else None
    title = f"{validation.simulation.heading}: {validation.verdict}"
    title += f"\nExact values to within {validation.largest_error:.1e}."
    title += lock_in_line(validation.lock_in)
    distributions = simulated_distribution(validation.simulation) if trajectory else {}
    if distributions:
        distributions |= exact_distributions(validation.match, validation.simulation.horizon)
    brief = f"over {validation.simulation.horizon}: {validation.verdict}"
    brief += lock_in_brief(validation.lock_in)
    count = 2 if trajectory else 1
    with panels(title, count, below=len(distributions), ax=ax, brief=brief) as (figure, axes):
        draw_distributions(axes[2:], distributions, validation.match.game.cooperative_names)
        _draw_answers(axes[0], validation)
        if trajectory:
            _draw_convergence(axes[1], validation, trajectory)
    return figure


def _draw_answers(axes: Axes, validation: "Validation") -> None:
    test, names = validation.comparison, validation.names
    legend = {
        "exact": "exact, long run",
        "shift": names["shift"],
        "closure": "closure (approximation)",
    }
    simulated = f"simulated, {validation.confidence} interval"
    sources = [
        Bars(
            simulated, validation.simulation.frequencies, look("simulated"), (test.low, test.high)
        ),
        Bars("exact, this run", validation.expected, look("expected")),
        *(
            Bars(legend[method], solution.frequencies, look(method))
            for method, solution in validation.solutions.items()
        ),
    ]
    draw_bars(axes, sources)
    axes.set_title("Simulated against exact")


def _draw_convergence(axes: Axes, validation: "Validation", trajectory: "Trajectory") -> None:
    rounds, simulated = running_frequencies(trajectory)
    horizon, exact = validation.simulation.horizon, None
    if horizon.order == 1:
        with suppress(UnsolvableError):
            exact = expected_path(validation.match, rounds.tolist(), burn_in=horizon.burn_in)
    long_run = validation.solutions.get("exact")
    limits = long_run.frequencies if long_run else None
    draw_paths(axes, list(validation.expected), rounds, lines=exact, dots=simulated, limits=limits)
    others = ", exact (lines)" * (exact is not None) + ", long run (dashes)" * bool(limits)
    axes.set_title(f"Simulated (dots){others}")
