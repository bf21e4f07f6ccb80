"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.compiler import Compiler
from numba.extending import intrinsic, register_jitable

from ipdsim.kernels.cache import OptionalCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Scores are finite by the limits on payoffs and beta. Reassociation stays off: it would undo the
# rounding step in the exponential.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "ninf", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}

# Part of every cache key, as numba itself watches only the file that defines a kernel.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))


def _helper(function: Function, **options: Any) -> Function:
    return cast(Function, register_jitable(**_OPTIONS | options)(function))


def inlined(function: Function) -> Function:
    """Make a helper callable from kernels. It allocates nothing, and is always inlined."""
    return _helper(function, forceinline=True)


def spliced(function: Function) -> Function:
    """As ``inlined``, but before any optimising, which would make one vector of its results.

    Leave every store to an ``inlined`` helper: numba drops those here that it takes for dead.
    """
    return _helper(function, inline="always")


def exact(function: Function, inline: bool = False) -> Function:
    """Make a helper that rounds every operation as Python does, with no fused multiply-add."""
    return _helper(function, fastmath=False, forceinline=inline)


def inlined_for_any_number(function: Function) -> Function:
    """As ``inlined``, for a helper that may be given infinities and NaN."""
    return _helper(function, fastmath={"contract", "nsz"}, forceinline=True)


def inlined_for_any_size(function: Function) -> Function:
    """As ``inlined``, for a helper that may be given infinities."""
    return _helper(function, fastmath={"contract", "nnan", "nsz"}, forceinline=True)


@intrinsic  # type: ignore[untyped-decorator]
def opaque(typing_context: Any, number: Any) -> Any:
    """The whole number itself, at no cost, but the compiler cannot see through it.

    A loop whose index passes through here is neither unrolled nor vectorised.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        call = builder.asm(ir.FunctionType(kind, [kind]), "", "=r,0", arguments, False)
        call.attributes.add("readnone")
        call.attributes.add("nounwind")
        return call

    return number(number), emit


class _Unaliased(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


def kernel(function: Function, key: object = None, unaliased: bool = False) -> Function:
    """Compile a loop that releases the GIL. ``key`` tells apart the closures of one factory.

    ``unaliased`` promises that no two of its arrays overlap, which spares each loop that check.
    """
    digest = hashlib.sha256(_SOURCES + repr(key).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{digest}"
    pipeline = _Unaliased if unaliased else Compiler
    compiled = numba.njit(nogil=True, pipeline_class=pipeline, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no cache folder is writable: compile in each process
        compiled._cache = OptionalCache(function)
    return cast(Function, compiled)
