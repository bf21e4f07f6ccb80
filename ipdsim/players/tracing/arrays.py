"""Formulas evaluated in NumPy, at many points at once and with nothing to compile."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ipdsim.players.tracing.graph import Node

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "not": np.logical_not,
    "and": np.logical_and,
    "select": np.where,
    "same": np.asarray,
    "negate": np.negative,
    "fma": lambda a, b, c: a * b + c,  # which rounds twice
    "overflows": lambda a: np.isinf(np.exp(a)),
}
_SPECIAL = {"erf": "erf", "erfc": "erfc", "lgamma": "gammaln", "tgamma": "gamma"}


def evaluated(
    nodes: Sequence[Node], inputs: Mapping[Any, Any], forced: Mapping[Node, Any] | None = None
) -> dict[Node, Any]:
    """The value of each of these nodes, which are ``in_order``, unless it is ``forced``."""
    found = dict(forced or {})
    with np.errstate(all="ignore"):
        for item in nodes:
            if item.operation == "input":
                found[item] = inputs[item.terms[0]]
            elif item not in found:
                terms = (found[t] if isinstance(t, Node) else t for t in item.terms)
                found[item] = np.asarray(_function(item.operation)(*terms), float)
    return found


def _function(name: str) -> Any:
    if name in _SPECIAL:
        from scipy import special  # slow to import

        return getattr(special, _SPECIAL[name])
    return _OPERATIONS.get(name) or getattr(np, name)
