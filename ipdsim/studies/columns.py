"""The columns of a sweep's table after its axes."""

from collections.abc import Sequence

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.studies.axes import Axis
from ipdsim.verbs import all_methods
from ipdsim.verbs.method import UNCERTAINTY, Columns, Grid, Method, Row

OK = "ok"
INVALID = "invalid"
UNSOLVABLE = "unsolvable"
FAILED = "failed"  # for no reason of the cell's own, perhaps, so the next run tries again


def layout(grid: Grid, methods: Sequence[Method], axes: Sequence[Axis]) -> Columns:
    """Names and types. They follow from the study alone, whichever cells can be computed."""
    methods = sorted(methods, key=lambda method: (method.sampled, all_methods().index(method)))
    numbers = [name for method in methods for name in method.measures(grid)]
    for method in (method for method in methods if method.sampled):
        numbers += [prefix + name for prefix in UNCERTAINTY for name in method.measures(grid)]
    columns: Columns = {"method": str, "status": str} | dict.fromkeys(numbers, float)
    for method in methods:
        columns |= method.diagnostics
    columns |= {"horizon": str, "notes": str, "reason": str}
    for axis in axes:  # a result that reports an option says what its axis does
        if columns.pop(axis.path, None) and axis.address.part != "setting":
            raise InputError(
                f"axis {axis.path} has the name of a result. Write it as a dotted path."
            )
    return columns


def refused(error: BaseException) -> Row:
    if isinstance(error, InputError | UnsolvableError):
        status = INVALID if isinstance(error, InputError) else UNSOLVABLE
        return {"status": status, "reason": str(error)}
    return {"status": FAILED, "reason": f"{type(error).__name__}: {error}"}
