"""``validate``, as a command."""

from dataclasses import replace

from ipdsim.core.options import DEFAULT_K, LEVEL
from ipdsim.specifications.run import EXECUTION
from ipdsim.verbs.simulate import SAMPLING
from ipdsim.verbs.solve import K
from ipdsim.verbs.verb import MATCH, PAIR, Verb, on_match

VERB = Verb(
    on_match("validate"),
    PAIR,
    (*MATCH, *SAMPLING, *EXECUTION, replace(K, default=DEFAULT_K), LEVEL),
    verdict=lambda validation: validation.agrees,
)
