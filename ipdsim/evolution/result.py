"""What ``evolve`` returns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import stdtrit

from analytic.core.arrays import Floats, log
from analytic.evolution.fixation import log_fixation
from analytic.evolution.replicator import RestPoint
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.options import DEFAULT_LEVEL
from ipdsim.core.results import Result, Table
from ipdsim.core.uncertainty import NORMAL_QUANTILE
from ipdsim.evolution.averages import Averages
from ipdsim.evolution.exact import Exact
from ipdsim.evolution.kinds import COOPERATION, PAYOFF, Kinds
from ipdsim.evolution.limit import Limit
from ipdsim.evolution.setting import Setting
from ipdsim.specifications.evolution import EvolvingPopulation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ipdsim.evolution.chains import Chains


@dataclass(frozen=True, repr=False, eq=False)
class Evolution(Result):
    """What ``evolve`` returns: long-run averages among kinds of player.

    The averages are simulated ones if the process was simulated. What does not apply is None.

    Attributes
    ----------
    players : tuple of str
        The kinds. Among mutants from ranges they are parts of the ranges, such as
        ``alpha=0.2..0.3``, or for memory-one mutants the nearest pure strategies.
    abundance : array [kind]
        Each kind's share of the players, over time.
    error, stderr, interval
        The error of each exact abundance, or the standard error and 95% interval of a simulated
        one.
    cooperation, payoff : float
        The share of all moves that are cooperative, and the mean payoff per round.
    means : dict
        The time average of each parameter that differs among the mutants.
    payoffs : array [own kind, other's kind]
        Per round.
    fixation : array [resident, mutant]
        The chance that one mutant takes over, with no further mutation.
    rest_points, evolutionarily_stable
        At size inf, the replicator dynamics' rest points, and the kinds that cannot be invaded.
    agrees : bool or None
        Whether the simulation fits the exact answer, at a level of 1%.
    exact, chains, limit
        The exact answer, the simulated one, and that of an infinite population, in detail.
    setting, kinds, population
        The options, the kinds with their payoffs, and the population that ``EvolutionModel`` takes.
    starts : tuple of str
        The first residents among mutants from ranges.

    Examples
    --------
    >>> from ipdsim import evolve
    >>> result = evolve([[1, 1], [1, 1]], size=20)  # no kind has an advantage
    >>> result.abundance.round(6).tolist(), round(float(result.fixation[0, 1]), 6)
    ([0.5, 0.5], 0.05)
    """

    setting: Setting
    players: tuple[str, ...]
    kinds: Kinds | None = None
    population: EvolvingPopulation | None = None
    exact: Exact | None = None
    chains: "Chains | None" = None
    limit: Limit | None = None
    starts: tuple[str, ...] = ()

    @property
    def averages(self) -> Averages:
        found = self.chains or self.limit or self.exact
        assert found
        return found.averages

    @property
    def payoffs(self) -> Floats | None:
        """[own kind, other's kind], per round."""
        return self.kinds.payoffs if self.kinds else None

    @property
    def abundance(self) -> Floats:
        """Each kind's share of the players, over time."""
        return self.averages.values[: len(self.players)]

    @property
    def log_abundance(self) -> Floats:
        """Natural logarithms, which an exact answer has even for a share too small for a float."""
        exact = None if self.chains else self.exact
        return exact.long_run.log_abundance if exact else log(self.abundance)

    @property
    def cooperation(self) -> float:
        """The share of all moves that are the cooperative action."""
        return float(self.averages.values[len(self.players)])

    @property
    def payoff(self) -> float:
        """The mean payoff per round."""
        return float(self.averages.values[len(self.players) + 1])

    @property
    def means(self) -> dict[str, float]:
        """The time average of each parameter that differs among the mutants."""
        traits = self.setting.mutants.traits if self.setting.mutants else []
        values = self.averages.values[len(self.players) + 2 :].tolist()
        return dict(zip(traits, values, strict=True))

    @property
    def error(self) -> Floats | None:
        """Of each exact abundance, with what the payoffs' errors can do to it."""
        errors = self.averages.errors
        return None if errors is None else errors[: len(self.players)]

    @property
    def stderr(self) -> Floats | None:
        """Of each simulated abundance, with NaN where the runs cannot support one."""
        stderr = self.averages.stderr
        return None if stderr is None else stderr[: len(self.players)]

    @property
    def interval(self) -> Floats | None:
        """[kind, end]: the 95% interval of each simulated abundance."""
        interval = self.averages.interval
        return None if interval is None else interval.T[: len(self.players)]

    @cached_property
    def log_fixation(self) -> Floats | None:
        """[resident, mutant]: natural logarithms, exact if possible, and else from the trials."""
        if self.exact and self.exact.log_fixation is not None:
            return self.exact.log_fixation
        if self.chains and (tried := self.chains.fixation):
            return log(tried.values).reshape(len(self.players), -1)
        # Too many states for the long run are no obstacle to these.
        if self.population and not self.population.network and not self._is_sampled:
            with suppress(UnsolvableError):
                return log_fixation(self.population.payoffs, self.population.process)
        return None

    @property
    def _is_sampled(self) -> bool:
        return bool(self.kinds and self.kinds.sampled)

    @property
    def fixation(self) -> Floats | None:
        """[resident, mutant]: the chance that one mutant takes over, with no further mutation."""
        return None if self.log_fixation is None else np.exp(self.log_fixation)

    @property
    def rest_points(self) -> tuple[RestPoint, ...] | None:
        return self.limit.rest_points if self.limit else None

    @property
    def evolutionarily_stable(self) -> tuple[str, ...] | None:
        """At size inf, the kinds that no small share of other kinds, or mix of them, can invade."""
        if self.limit is None:
            return None
        pure = zip(self.players, self.limit.rest_points, strict=False)
        return tuple(name for name, point in pure if point.evolutionarily_stable)

    @property
    def seed(self) -> int | None:
        drawn = self.chains or (self.kinds.sampled if self.kinds else None)
        return drawn.seed if drawn else None

    @property
    def agrees(self) -> bool | None:
        """Whether the chains fit the exact answer, at a level of 1% for all averages together."""
        if not (self.chains and self.exact):
            return None
        found, (low, high) = self.chains.averages, self.exact.averages.ends
        level = DEFAULT_LEVEL / 2 / len(found.values)
        stretch = -stdtrit(max(self.chains.replicates - 1, 1), level) / NORMAL_QUANTILE
        least, most = found.values + stretch * (found.ends - found.values)
        return bool(((least <= high) & (low <= most)).all())

    @property
    def notes(self) -> tuple[str, ...]:
        network = self.setting.network
        sources = self.setting, self.kinds, network, self.averages
        return tuple(note for source in sources if source for note in source.notes)

    def distribution(self) -> "pd.DataFrame":
        """The stationary distribution: each state's players by kind, ``share`` and ``log_share``.

        The players are the index. Under rare mutations the states are those of one kind alone.

        Examples
        --------
        >>> from ipdsim import evolve
        >>> shares = evolve([[1, 1], [1, 1]], size=2, mutation=1).distribution()["share"]
        >>> shares.round(2).tolist()
        [0.25, 0.5, 0.25]
        """
        import pandas as pd

        if self.exact is None or (self.setting.mutation and self.exact.long_run.counts is None):
            raise InputError(
                "only the exact answer for a well-mixed population has a distribution."
            )
        found = self.exact.long_run
        counts, logs = found.counts, found.log_shares
        if counts is None or logs is None:
            counts = int(self.setting.size) * np.eye(len(self.players), dtype=np.intp)
            logs = found.log_abundance
        index = pd.MultiIndex.from_arrays(list(counts.T), names=self.players)
        return pd.DataFrame({"share": np.exp(logs), "log_share": logs}, index=index)

    def report(self) -> Sequence[str | Table]:
        from ipdsim.evolution.report import evolution_report

        return evolution_report(self)

    def to_dict(self) -> dict[str, Any]:
        method = "simulate" if self.chains else "replicator" if self.limit else "exact"
        data = {"players": self.players, **self.setting.to_dict(), "method": method}
        data |= {"payoffs": self.payoffs, "fixation": self.fixation}
        data |= {"log_fixation": self.log_fixation, "log_abundance": self.log_abundance}
        data |= self._averages(self.averages) | self._payoff_data() | self._chain_data()
        if self.exact:
            counts = self.exact.long_run.counts
            data["log_fixation_error"] = self.exact.log_fixation_error
            if (ends := self.exact.log_fixation_interval) is not None:
                data["log_fixation_interval"] = np.moveaxis(ends, 0, -1)
            data |= {} if counts is None else {"states": len(counts)}
        if self.limit:
            data["rest_points"] = list(map(_rest_point, self.limit.rest_points))
            data["evolutionarily_stable"] = self.evolutionarily_stable
        return data | {"seed": self.seed, "notes": self.notes}

    def _averages(self, found: Averages) -> dict[str, Any]:
        count = len(self.players)
        data = {"abundance": found.values[:count], **found.uncertainty(slice(count))}
        for place, name in enumerate(("cooperation", "payoff"), count):
            data |= {name: found.values[place], **found.uncertainty(place, f"{name}_")}
        for place, name in enumerate(self.means, count + 2):
            own = {"means": found.values[place], **found.uncertainty(place, "means_")}
            for key, value in own.items():
                data.setdefault(key, {})[name] = value
        return data

    def _payoff_data(self) -> dict[str, Any]:
        if self.kinds is None:
            return {"starts": self.starts}
        data = {"cooperation_rates": self.kinds.tables[COOPERATION]}
        if (sampled := self.kinds.sampled) is None:
            return data | {"payoffs_error": self.kinds.errors[PAYOFF]}
        return data | {
            "match_replicates": sampled.replicates,
            "payoffs_stderr": sampled.stderr[PAYOFF],
            "payoffs_interval": np.moveaxis(sampled.interval[:, PAYOFF], 0, -1),
        }

    def _chain_data(self) -> dict[str, Any]:
        if (chains := self.chains) is None:
            return {}
        names = "replicates", "steps", "warm_up", "engine", "counts"
        data = {name: getattr(chains, name) for name in names}
        if between := chains.interpolation:
            data["interpolation"] = own = between._asdict()
            errors = own.pop("errors")[len(self.players) :]
            own["error"] = dict(zip(["cooperation", "payoff", *self.means], errors, strict=True))
        if tried := chains.fixation:
            count = len(self.players)
            own = {"chance": tried.values, **tried.uncertainty(slice(None))}
            data["trials"] = {k: v.reshape(count, count, *v.shape[1:]) for k, v in own.items()}
            data["trials"]["died_out"], data["trials"]["fixed"] = np.asarray(chains.invasions)
        return data | {
            "exact": self.exact and self._averages(self.exact.averages),
            "agrees": self.agrees,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns: dict[str, Any] = dict(self.kinds.traits) if self.kinds else {}
        columns |= {"abundance": self.abundance, "log_abundance": self.log_abundance}
        if self.interval is None:
            columns["error"] = self.error
        else:
            columns |= {
                "stderr": self.stderr,
                "low": self.interval[:, 0],
                "high": self.interval[:, 1],
            }
        if self.chains and self.exact:
            columns["exact"] = self.exact.averages.values[: len(self.players)]
        if (stable := self.evolutionarily_stable) is not None:
            columns["evolutionarily_stable"] = [name in stable for name in self.players]
        return pd.DataFrame(columns, index=pd.Index(self.players, name="player"))

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the pictures that suit this result or, on ``ax``, the first of them.

        Parameters
        ----------
        kind : {"invasion", "simplex", "time", "abundance", "traits"}, optional
            Draw this one alone.
        ax : matplotlib Axes, optional
            Where to draw, in place of a new figure.

        Examples
        --------
        >>> from ipdsim import evolve
        >>> figure = evolve(game="rock-paper-scissors", size="inf").plot("simplex")
        """
        from ipdsim.evolution.picture import plot_evolution

        return plot_evolution(self, kind, ax)


def _rest_point(point: RestPoint) -> dict[str, Any]:
    eigenvalues = np.column_stack([point.eigenvalues.real, point.eigenvalues.imag])
    return point._asdict() | {"eigenvalues": eigenvalues, "stable": point.stability == "stable"}
