from .graph import Graph
from .networks import (
    Complete,
    Lattice,
    Network,
    Pairs,
    RandomPairing,
    Ring,
    ScaleFree,
    SmallWorld,
)
from .parse import parse_network
from .result import Kind, PopulationSimulation
from .simulation import simulate_population
from .specification import Population

__all__ = [
    "Complete",
    "Graph",
    "Kind",
    "Lattice",
    "Network",
    "Pairs",
    "Population",
    "PopulationSimulation",
    "RandomPairing",
    "Ring",
    "ScaleFree",
    "SmallWorld",
    "parse_network",
    "simulate_population",
]
