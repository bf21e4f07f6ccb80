"""``fit``, as a command."""

from dataclasses import replace

import ipdsim
from ipdsim.specifications.fit_options import ACTIONS, BY, CARRY_OVER, COLUMNS, SEED, STARTS
from ipdsim.verbs.verb import GAME, Argument, Verb

MODELS = Argument(
    "MODEL ...",
    "Players whose required parameters are estimated, such as learner, learner:foregone=fit or "
    "the mixture alld+tft.",
    many=True,
)

VERB = Verb(
    lambda data, *models, **keywords: ipdsim.fit(data, models, **keywords),
    [Argument("DATA", "A table of recorded play: CSV, xlsx or Parquet."), MODELS],
    (replace(GAME, default=None), COLUMNS, ACTIONS, BY, CARRY_OVER, STARTS, SEED),
)
