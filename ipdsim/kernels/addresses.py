"""Calling a match kernel by its address, so that one compiled loop serves all kinds of players."""

from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic

from ipdsim.kernels.factory import Kernel

_REALS = types.float64[::1]
_ARGUMENTS = types.int64[::1], _REALS, _REALS, _REALS, *[types.int64] * 3, types.boolean


@cache  # which also keeps the code at that address alive
def address_of(play: Kernel) -> int:
    compiled: Any = play
    compiled.compile(_ARGUMENTS)
    found = compiled.overloads[_ARGUMENTS]
    return int(found.library.get_pointer_to_function(found.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def play_at(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel with a tuple of arguments, as numba calls one function from another."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = context.call_conv.get_function_type(types.none, _ARGUMENTS)
        function = builder.inttoptr(given[0], kind.as_pointer())
        values = [builder.extract_value(given[1], i) for i in range(len(_ARGUMENTS))]
        context.call_conv.call_function(builder, function, types.none, _ARGUMENTS, values)
        return context.get_dummy_value()

    return types.none(types.int64, types.Tuple(_ARGUMENTS)), emit
