"""``tournament``, as a command."""

import ipdsim
from ipdsim.core.options import TOLERANCE, Flag
from ipdsim.specifications.run import EXECUTION
from ipdsim.verbs.simulate import REPLICATES
from ipdsim.verbs.verb import MATCH, SOLVED_ENDING, Argument, Verb

SELF_PLAY = Flag("self_play", "Count each player's match against itself.")
SIMULATE = Flag("simulate", "Play the matches instead of solving them.")

VERB = Verb(
    lambda *players, **keywords: ipdsim.tournament(players, **keywords),
    [Argument("A B ...", "Two or more players, such as tft alld pavlov.", many=True)],
    (*MATCH, *SOLVED_ENDING, SELF_PLAY, TOLERANCE, SIMULATE, REPLICATES, *EXECUTION),
)
