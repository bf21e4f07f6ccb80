"""Many agents on a network, each playing one action a round against all its neighbours."""

from ipdsim.population.result import Kind, PopulationSimulation
from ipdsim.population.simulation import simulate_population
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.population import Population

__all__ = ["Graph", "Kind", "Population", "PopulationSimulation", "simulate_population"]
