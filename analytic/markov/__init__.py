"""Markov chains that emit one outcome a round, and the questions that can be asked of them."""
