"""The methods of one study, and the options that are therefore its keys and axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ipdsim.core.errors import InputError
from ipdsim.core.options import Choice, Option
from ipdsim.verbs import all_methods
from ipdsim.verbs.method import Method


@dataclass(frozen=True)
class Methods:
    """The methods of these ``names``, for a study with or without a ``network``."""

    names: tuple[str, ...]
    network: bool

    @classmethod
    def read(cls, given: Sequence[object], network: bool) -> "Methods":
        known = _names(all_methods())
        methods = cls(tuple(dict.fromkeys(map(Choice("method", "", known), given))), network)
        if not given:
            raise InputError(f"methods is empty. Choose from: {', '.join(known)}.")
        possible = _names(methods.available)
        for name in (name for name in methods.names if name not in possible):
            fault = "takes no" if network else "needs a"
            raise InputError(f"{name} {fault} network. Set methods to {' or '.join(possible)}.")
        if len({method.seated for method in methods.chosen}) > 1:
            raise InputError(
                f"the methods {' and '.join(methods.names)} do not go together, as only some are "
                "about two players in their seats. Write a study for each."
            )
        return methods

    @property
    def available(self) -> list[Method]:
        return [method for method in all_methods() if method.network in (None, self.network)]

    @property
    def chosen(self) -> list[Method]:
        by_name = {method.name: method for method in self.available}
        return [by_name[name] for name in self.names]

    @cached_property
    def seated(self) -> bool:
        return self.chosen[0].seated

    @property
    def options(self) -> dict[str, Option]:
        return options_of(self.chosen)

    def unused(self, name: str, what: str) -> InputError:
        """The error for an option of other methods alone."""
        if users := _names([one for one in self.available if name in options_of([one])]):
            remedy = f"Add {' or '.join(users)} to methods."
            return InputError(f"{what} changes nothing for {' or '.join(self.names)}. {remedy}")
        if self.network:
            return InputError(f"{what} changes nothing on a network. Remove it.")
        return InputError(f"{what} belongs to a population. Add a network, or remove {name}.")


def options_of(methods: Sequence[Method]) -> dict[str, Option]:
    return {option.name: option for method in methods for option in method.options}


def method_named(name: str) -> Method:
    """For a stored table. A later release may have written one that is not known here."""
    return next((method for method in all_methods() if method.name == name), Method())


def _names(methods: Sequence[Method]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(method.name for method in methods))
