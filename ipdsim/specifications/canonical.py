"""What a specification means, apart from how it was written, and the seed that follows from it.

Stored studies are recognised by this form and cells are seeded from it, so it must not change.
Fields at their defaults are left out, so that a new optional parameter changes nothing.
"""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.games import Game

SEED_BYTES = 6  # at most 15 digits, which a float and a spreadsheet both hold exactly


def canonical(value: Any) -> Any:
    """Strict JSON data that is equal for equal specifications."""
    if isinstance(value, float):
        if value.is_integer():
            return int(value)
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    if isinstance(value, Game):
        return _of_game(value)
    if (defaults := _compared_fields(value.__class__)) is not None:
        own = {
            name: canonical(getattr(value, name))
            for name, default in defaults.items()
            if default is MISSING or getattr(value, name) != default
        }
        if (state := getattr(value, "resumed_state", None)) is not None:
            own["resumed_state"] = canonical(state)
        return {getattr(value, "keyword", None) or type(value).__name__.lower(): own}
    if isinstance(value, Mapping):
        return {str(key): canonical(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return canonical(value.tolist())
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, type):
        return value.__qualname__  # not its module, which workers know under another name
    raise InputError(
        f"a study holds numbers, text, lists and specifications, got {type(value).__name__}."
    )


def derived_seed(seed: int | None, *specifications: Any) -> int:
    """A seed that depends on the study's seed and on these specifications alone."""
    text = json.dumps([seed, canonical(specifications)], sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:SEED_BYTES])


@lru_cache(maxsize=1)  # most sweeps keep one game, which is most of a cell's form
def _of_game(game: Game) -> dict[str, Any]:
    names = "row", "column", "actions", "cooperative"
    return {name: canonical(getattr(game, name)) for name in names}


@cache
def _compared_fields(kind: type) -> dict[str, Any] | None:
    """The defaults of the fields that tell specifications of this kind apart, if it is one."""
    if not is_dataclass(kind):
        return None
    return {item.name: item.default for item in fields(kind) if item.compare}
