"""Recorded play: the choices of people, language models or simulated players, round by round."""

from ipdsim.specifications.play.play import Play
from ipdsim.specifications.play.reading import read_play

__all__ = ["Play", "read_play"]
