"""The theory of repeated games: equilibria, the folk theorem and tournaments."""
