"""The user's own code in a study: how a folder recognises it, and how it reaches the workers."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import cloudpickle

from ipdsim.core.errors import InputError
from ipdsim.core.fingerprint import fingerprint, local_modules
from ipdsim.players.axelrod import Axelrod
from ipdsim.players.rule import RULES, Rule

if TYPE_CHECKING:
    from ipdsim.studies.study import Study

LIBRARIES = "ipdsim", "analytic", "axelrod"  # even where they are run from a clone


def fingerprints(study: "Study") -> dict[str, str]:
    """For each class of player or parameter that its name does not pin down, a digest."""
    return {
        name: fingerprint(*parts, libraries=LIBRARIES) for name, parts in _by_name(study).items()
    }


def sealed(work: object, study: "Study") -> bytes:
    """What another process needs, with the user's code as it is in this one.

    A worker that imported the user's modules would run their files, which may have been edited
    since, and would miss a constant that was set from outside.
    """
    work = _WithRules(work, [type(one) for one in study.named_players if isinstance(one, Rule)])
    parts = [part for parts in _by_name(study).values() for part in parts]
    with suppress(pickle.PicklingError, TypeError), ExitStack() as stack:
        for module in local_modules(*parts, libraries=LIBRARIES):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(work))
    try:  # a module holds something that cannot travel, such as a lock, so workers import it
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"the study cannot be sent to workers ({error}). Define your agent's class in a "
            "module that they can import, or set workers to 1."
        ) from None


@dataclass
class _WithRules:
    """Unpickled, it is the work. A rule that travelled by value is then known by its name too."""

    work: object
    rules: list[type[Rule]]

    def __reduce__(self) -> tuple[Any, ...]:
        return _registered, (self.rules, self.work)


def _registered(rules: list[type[Rule]], work: object) -> object:
    RULES.update({rule.keyword: rule for rule in rules})
    return work


def _by_name(study: "Study") -> dict[str, list[object]]:
    moved = [axis.values for axis in study.axes if axis.address.part == "players"]
    found: dict[str, list[object]] = {}
    for name, part in _foreign([study.base.players, moved, study.named_players]):
        found.setdefault(name, []).append(part)
    return found


def _foreign(value: Any) -> Iterator[tuple[str, object]]:
    """Whatever ``canonical`` knows only by a name, or without its defaults."""
    if isinstance(value, type):
        yield value.__name__, value
    elif isinstance(value, Axelrod):
        if not value.is_standard:
            yield from ((type(value.prototype).__name__, part) for part in value.recipe)
    elif is_dataclass(value):
        held = [getattr(value, item.name) for item in fields(value)]
        if type(value).__module__.partition(".")[0] not in LIBRARIES:
            yield from ((type(value).__name__, part) for part in (type(value), held))
        yield from _foreign(held)
    elif isinstance(value, list | tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _foreign(item)
