"""``equilibrium``, as a command."""

from ipdsim.core.options import CONTINUATION, ROUNDS
from ipdsim.verbs.verb import MATCH, PAIR, Verb, noting, on_match

KNOWN_ROUNDS = noting(ROUNDS, "Both players know this number.")

VERB = Verb(on_match("equilibrium"), PAIR, (*MATCH, CONTINUATION, KNOWN_ROUNDS))
