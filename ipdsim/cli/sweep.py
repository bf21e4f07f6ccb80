"""``ipdsim sweep``."""

import ipdsim
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.options import WORKERS, Option
from ipdsim.verbs.verb import REQUIRED, Argument, Verb

OUT = Option(
    "out", "The folder for the results. A stopped sweep goes on from it.", default=REQUIRED
)
SCHEDULER = Option("scheduler", "Run on the Dask cluster at this address instead.")


def _verdict(result: "ipdsim.Sweep") -> bool:
    if not result.computed:
        raise UnsolvableError("no cell of the study could be computed.")
    return True


VERB = Verb(
    lambda file, **keywords: ipdsim.sweep(file, **keywords),
    [Argument("FILE", "The study, as a TOML file.")],
    (OUT, WORKERS, SCHEDULER),
    verdict=_verdict,
)
