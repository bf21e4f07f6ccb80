"""Repeated games between automata: best replies, equilibria and the folk theorem."""
