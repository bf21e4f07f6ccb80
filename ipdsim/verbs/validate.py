"""``validate``, as a command."""

from dataclasses import replace

from ipdsim.core.options import DEFAULT_K, LEVEL, Option
from ipdsim.specifications.run import EXECUTION
from ipdsim.verbs.simulate import SAMPLING
from ipdsim.verbs.solve import K
from ipdsim.verbs.verb import MATCH, PAIR, Verb, on_match

OUTSIDE = (
    Option("counts", "Test this table instead: a row for each run, a column for each outcome."),
    Option("play", "Test the matches in this file of recorded play instead."),
    Option("columns", "The roles of the columns in --play, as in subject=id,seat=role."),
    Option("actions", "What the labels in --play mean, as in 1=C,0=D."),
)

VERB = Verb(
    on_match("validate"),
    PAIR,
    (*MATCH, *SAMPLING, *EXECUTION, replace(K, default=DEFAULT_K), LEVEL, *OUTSIDE),
    verdict=lambda validation: validation.agrees,
)
