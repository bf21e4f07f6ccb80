"""What frozen specifications have in common."""

from dataclasses import MISSING, dataclass, fields, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

from ipdsim.core.errors import unknown
from ipdsim.core.text import read_settings, write_settings


@dataclass(frozen=True)
class Named:
    """A specification whose fields are the parameters of its text form, ``keyword:key=value``."""

    keyword: ClassVar[str]

    @classmethod
    def from_text(cls, settings: str) -> Self:
        """The specification with the parameters in ``key=value,...``.

        Parameters
        ----------
        settings : str
            What follows the colon in the text form of a player or a network: ``key=value``, parted
            by commas.

        Examples
        --------
        >>> from ipdsim import Learner
        >>> Learner.from_text("alpha=0.8,beta=1").alpha
        0.8
        """
        required = [item.name for item in fields(cls) if item.default is MISSING]
        known = [item.name for item in fields(cls)]
        return cls(**read_settings(settings, cls.keyword, known, required))

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter by name, with those left at their defaults."""
        kind: type = type(self)
        return {name: getattr(self, name) for name in _names(kind)}

    def with_parameters(self, **changes: Any) -> Self:
        parameters = self.parameters
        for name in changes:
            if name not in parameters:
                raise unknown(f"{self.keyword} parameter", name, parameters)
        return replace(self, **changes)

    def __str__(self) -> str:
        defaults = {item.name: item.default for item in fields(self)}
        given = {key: value for key, value in self.parameters.items() if value != defaults[key]}
        return f"{self.keyword}:{write_settings(given)}" if given else self.keyword


@lru_cache
def _names(kind: type) -> tuple[str, ...]:
    return tuple(item.name for item in fields(kind))


def settle(specification: object, **checked: object) -> None:
    """Store checked fields on a frozen dataclass, from its ``__post_init__``."""
    for name, value in checked.items():
        object.__setattr__(specification, name, value)
