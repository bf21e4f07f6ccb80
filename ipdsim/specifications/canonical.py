"""What a specification means, apart from how it was written, and the seed that follows from it.

Stored studies are recognised by this form and cells are seeded from it, so it must not change.
Fields at their defaults are left out, so that a new optional parameter changes nothing.
"""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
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
        names = "row", "column", "actions", "cooperative"
        return {name: canonical(getattr(value, name)) for name in names}
    if (parts := _parts(value)) is not None:
        return {parts[0]: {name: canonical(item) for name, item in parts[1]}}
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
    return Seeds(seed)(*specifications)


class Seeds:
    """``derived_seed`` for many cells, whose shared parts are written out once.

    It is the digest of ``json.dumps([seed, canonical(specifications)], sort_keys=True)``.
    """

    def __init__(self, seed: int | None) -> None:
        self._opening = f"[{json.dumps(seed)}, ["
        self._numbers: dict[float, str] = {}
        self._texts: dict[int, str] = {}
        self._written: list[Any] = []  # kept alive, so that no other value gets one's id

    def __call__(self, *specifications: Any) -> int:
        text = f"{self._opening}{', '.join(map(self._text, specifications))}]]"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:SEED_BYTES])

    def _text(self, value: Any) -> str:
        if type(value) is float:
            if (text := self._numbers.get(value)) is None:
                text = self._numbers[value] = json.dumps(canonical(value))
        elif (text := self._texts.get(id(value))) is None:
            if isinstance(value, Game) or (parts := _parts(value)) is None:
                text = json.dumps(canonical(value), sort_keys=True)
            else:
                keyword, own = parts
                own.sort()
                listed = ", ".join([f"{quoted(name)}: {self._text(item)}" for name, item in own])
                text = f"{{{quoted(keyword)}: {{{listed}}}}}"
            self._texts[id(value)] = text
            self._written.append(value)
        return text


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]]] | None:
    """A specification's name, and the fields that it does not leave at their defaults."""
    if (defaults := _compared_fields(value.__class__)) is None:
        return None
    own = []
    for name, default in defaults:
        item = getattr(value, name)
        if default is MISSING or item != default:
            own.append((name, item))
    if (state := getattr(value, "resumed_state", None)) is not None:
        own.append(("resumed_state", state))
    return getattr(value, "keyword", None) or type(value).__name__.lower(), own


@cache
def _compared_fields(kind: type) -> list[tuple[str, Any]] | None:
    """The fields that tell specifications of this kind apart, with their defaults, if it is one."""
    if not is_dataclass(kind):
        return None
    return [(item.name, item.default) for item in fields(kind) if item.compare]
