"""The verbs. Each is a command, and its methods are those of studies.

A verb is one line of ``VERBS`` and the module of that name here, which sets ``VERB`` to a ``Verb``
or, for a group of commands, to a dict of them. So that help is quick, such a module reaches what
does the work through ``ipdsim.name``, or imports it inside a function.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ipdsim.verbs.method import Method

VERBS = {
    "simulate": "Play a match many times and count its outcomes.",
    "solve": "Compute a match's outcome frequencies exactly.",
    "validate": "Test a simulation against the exact answer.",
    "dynamics": "Find the rest points, cycles and chaos of the mean learning dynamics.",
    "game": "Show a game as it was read, with its class and equilibria.",
    "equilibrium": "Find best replies, and check whether two players are an equilibrium.",
    "tournament": "Rank players in a round robin.",
    "population": "Play many agents on a lattice or another network.",
    "fit": "Fit rules and strategies to recorded play, and rank them.",
    "evolve": "Find which strategies or learning rules selection favours.",
    "stochastic": "Solve a stochastic game, or let Q-learners learn it.",
}


@cache
def all_methods() -> tuple["Method", ...]:
    """Two may share a name, if one needs a network and the other takes none."""
    verbs = (import_module(f"{__name__}.{name}").VERB for name in VERBS)
    return tuple(method for verb in verbs for method in getattr(verb, "methods", ()))
