"""Whole numbers that are part of a type, so that helpers too are compiled with their values.

numba optimises a helper before it inlines it. One that loops over an unknown number of actions is
then vectorised over those, after which the loop over lanes around it no longer can be.
"""

from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
)


@dataclass(frozen=True)
class Constants:
    """Base of a frozen dataclass of ints that a kernel closes over and hands to its helpers."""


class _ConstantsType(types.Dummy):  # type: ignore[misc]
    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        super().__init__(repr(constants))


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _ConstantsType

    def generic_resolve(self, owner: _ConstantsType, name: str) -> Any:
        return types.int64


def _read(context: Any, builder: Any, owner: _ConstantsType, value: Any, name: str) -> Any:
    return context.get_constant(types.int64, getattr(owner.constants, name))


typeof_impl.register(Constants)(lambda constants, context: _ConstantsType(constants))
register_model(_ConstantsType)(models.OpaqueModel)
lower_constant(_ConstantsType)(lambda context, *_: context.get_dummy_value())
infer_getattr(_Attributes)
lower_getattr_generic(_ConstantsType)(_read)
