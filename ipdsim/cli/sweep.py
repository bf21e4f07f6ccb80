"""``ipdsim sweep``."""

from typing import Annotated

from cyclopts import Parameter

from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import parameter
from ipdsim.core.errors import UnsolvableError
from ipdsim.studies.options import WORKERS


def command(
    file: Annotated[str, Parameter(help="The study, as a TOML file.")],
    /,
    *,
    out: Annotated[
        str, Parameter(help="The folder for the results. A stopped sweep goes on from it.")
    ],
    workers: Annotated[int | None, parameter(WORKERS)] = None,
    scheduler: Annotated[
        str | None, Parameter(help="Run on the Dask cluster at this address instead.")
    ] = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.studies.execution import sweep

    result = sweep(file, out, workers=workers, scheduler=scheduler)
    output.emit(result)
    if not result.computed:
        raise UnsolvableError("no cell of the study could be computed.")
