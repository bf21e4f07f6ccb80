"""A digest of what a user's code does, by which stored results and compiled code recognise it.

It reads the objects in memory, never their source: a notebook has no file, and a file may have
been edited since it was imported. From a class it reaches the bases, the methods, and every
constant, closure, helper and attribute of a module that their code names. Libraries count by name
alone. Comments, docstrings, annotations, line numbers and file names do not count. Python's minor
version does, as the instructions are its own. What code reads from a file as it runs is not seen.
"""

import copyreg
import dis
import functools
import hashlib
import importlib.util
import os
import pickle
import random
import site
import sys
import sysconfig
from bisect import bisect_left
from collections import ChainMap, deque
from collections.abc import Collection, Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = type(None), type(...), bool, int, float, complex, str
# Their state differs from one process to the next, and is no part of the code.
_RUNNING = random.Random, np.random.Generator, np.random.RandomState, type(os.environ)
# The compiler adds these by the layout of lines, and by where a module was imported.
_FILLERS = "NOP", "EXTENDED_ARG", "PUSH_NULL", "NOT_TAKEN"
_NOT_BEHAVIOUR = "__doc__", "__firstlineno__", "__annotate__", "__annotate_func__", "_abc_impl"
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


def fingerprint(*values: object, libraries: Collection[str] = ()) -> str:
    """A digest of these classes, functions or data that is the same in every process.

    Parameters
    ----------
    values
        What to recognise. Their own packages are read even if they are installed.
    libraries
        Packages that count by name alone, beside the standard library and installed packages.

    Examples
    --------
    >>> def scaled(factor):
    ...     return lambda x: factor * x
    >>> fingerprint(scaled(2)) == fingerprint(scaled(2)) != fingerprint(scaled(3))
    True
    """
    return _Reader(values, libraries).digest(values)


def snapshot(*values: object, libraries: Collection[str] = ()) -> str:
    """As the fingerprint, but it also changes when a generator that the code can reach draws."""
    reader = _Reader(values, libraries)
    digest, generators = reader.digest(values), reader.generators
    if "random" in reader.packages:
        generators.append(random.getstate())
    if {"numpy", "scipy"} & reader.packages and {"random", "rvs"} & reader.names:
        generators.append(np.random.get_state())  # noqa: NPY002
    return digest + hashlib.sha256(pickle.dumps(generators)).hexdigest()


def local_modules(*values: object, libraries: Collection[str] = ()) -> list[ModuleType]:
    """The modules whose code the fingerprint reads, other than installed or compiled ones."""
    reader = _Reader(values, libraries)
    reader.digest(values)
    return [
        module
        for name in sorted(reader.sources)
        if str(getattr(module := sys.modules.get(name), "__file__", "")).endswith(".py")
        and module is not None
        and not _is_installed(name.partition(".")[0])
    ]


class _Reader:
    """Numbers objects as it meets them and describes each once, so cycles and depth are safe."""

    def __init__(self, values: tuple[object, ...], libraries: Collection[str]) -> None:
        self.sources: set[str] = set()
        self.packages: set[str] = set()  # the libraries that were named
        self.generators: list[object] = []
        self._libraries = libraries
        self._own = {_module_of(value).partition(".")[0] for value in values}
        self._own -= {*sys.stdlib_module_names, "numpy"}  # the types of plain data
        # Each object is held, or its id could be used again.
        self._met: MutableMapping[int, tuple[int, object]] = {}
        self._waiting: deque[object] = deque()
        self.names: set[str] = set()
        self._modules: list[tuple[ModuleType, set[str]]] = []

    def digest(self, value: object) -> str:
        digest = hashlib.sha256(self._mention(value).encode())
        while self._waiting:
            while self._waiting:
                digest.update(self._mention(self._parts(self._waiting.popleft())).encode())
            digest.update(self._mention(tuple(self._named_attributes())).encode())
        return digest.hexdigest()[:32]

    def _mention(self, value: Any) -> str:
        kind = type(value)
        if kind in _PLAIN:
            return hex(value) if kind is int else ascii(value)
        if kind in (bytes, bytearray):
            return f"b{hashlib.sha256(value).hexdigest()}"
        if kind is tuple:
            return f"({','.join(map(self._mention, value))})"
        if name := self._library_name(value):
            self.packages.add(name.partition(".")[0])
            return f"<{name}>"
        if id(value) not in self._met:
            self._met[id(value)] = len(self._met), value
            self._waiting.append(value)
        return f"#{self._met[id(value)][0]}"

    def _parts(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if isinstance(value, ModuleType):
            self.sources.add(value.__name__)
            self._modules.append((value, set()))
            return ("module",)
        if isinstance(value, type):
            self.sources.add(value.__module__)
            return kind, value.__name__, value.__bases__, tuple(_members(value))
        if isinstance(value, FunctionType):
            if isinstance(registry := vars(value).get("registry"), MappingProxyType):
                return (registry,)  # of singledispatch, whose closure holds a cache
            return self._function(value)
        if isinstance(value, CodeType):
            return self._code(value)
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, property):
            return kind, value.fget, value.fset, value.fdel
        if isinstance(value, functools.cached_property):
            return kind, value.func
        if isinstance(value, set | frozenset):
            return kind, *sorted(value, key=self._place_in_set)
        if kind in (list, dict, MappingProxyType):
            return kind, *(value if kind is list else value.items())
        if isinstance(value, _RUNNING):
            if not isinstance(value, random.SystemRandom | type(os.environ)):
                self.generators.append(value)
            return (kind,)
        if isinstance(value, np.ndarray) and kind is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        with suppress(Exception):  # a user's object may raise anything
            if callable(value) or isinstance(value, classmethod):
                with suppress(AttributeError):  # a cache or a compiler around a function
                    own = vars(value) if not self._library_name(kind) else None
                    return kind, value.__wrapped__, own
            return kind, *_as_pickled(value)
        return kind, getattr(value, "__dict__", None) if not self._library_name(kind) else None

    def _function(self, function: FunctionType) -> tuple[Any, ...]:
        scope, cells = function.__globals__, []
        self.sources.add(scope.get("__name__", ""))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                cells.append(cell.cell_contents)
        named: dict[str, object] = {}
        for code in _nested(function.__code__):
            steps = _steps(code)
            for place, step in enumerate(steps):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
                    named[step.argval] = scope[step.argval]
                elif step.opname == "IMPORT_NAME":
                    level, wanted = (earlier.argval for earlier in steps[place - 2 : place])
                    named[f"import {step.argval}"] = self._import(step.argval, scope, wanted, level)
        for name in ("__name__", "__file__"):
            named.pop(name, None)
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        attributes = tuple(_members(function))
        return function.__code__, defaults, tuple(cells), tuple(named.items()), attributes

    def _code(self, code: CodeType) -> tuple[Any, ...]:
        steps = _steps(code)
        place = functools.partial(bisect_left, [step.offset for step in steps])
        self.names.update(code.co_names, (text for text in code.co_consts if type(text) is str))
        listing = tuple(
            (
                step.opname.replace("LOAD_METHOD", "LOAD_ATTR"),
                place(step.argval) if step.opcode in _JUMPS else step.argval,
            )
            for step in steps
        )
        handlers = tuple(
            (place(entry.start), place(entry.end), place(entry.target))
            for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
        )
        return code.co_argcount, code.co_kwonlyargcount, code.co_varnames, listing, handlers

    def _import(self, name: str, scope: dict[str, Any], wanted: Any, level: int) -> object:
        """The user's module that a function imports when it runs. A library stays unloaded."""
        self.packages.add(name.partition(".")[0])
        with suppress(Exception):  # then the function cannot import it either
            if level or not self._is_library(name):
                return __import__(name, scope, None, wanted, level)
        return None

    def _named_attributes(self) -> Iterator[tuple[int, str, object]]:
        """Of the user's modules, what any code so far has named, however it got at the module."""
        for number, (module, done) in enumerate(self._modules):
            for name in sorted(self.names & vars(module).keys() - done):
                done.add(name)
                if not name.startswith("__"):
                    yield number, name, vars(module)[name]

    def _place_in_set(self, item: object) -> str:
        """An order that owes nothing to hashes or addresses."""
        apart = _Reader((), self._libraries)
        apart._own, apart._met = self._own, ChainMap({}, self._met)
        return apart.digest(item)

    def _library_name(self, value: Any) -> str | None:
        """The name by which a library offers this module, class or function, if one does."""
        if isinstance(value, ModuleType):
            return value.__name__ if self._is_library(value.__name__) else None
        if not callable(value):
            return None
        module, name = _module_of(value), getattr(value, "__qualname__", None)
        if not (isinstance(name, str) and self._is_library(module)):
            return None
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        # Only the package, as libraries move things between their modules.
        is_offered = found is value or (isinstance(value, type) and module == "builtins")
        return f"{module.partition('.')[0]}.{name}" if is_offered else None

    def _is_library(self, module: str) -> bool:
        package = module.partition(".")[0]
        return package in self._libraries or (package not in self._own and _is_installed(package))


def _module_of(value: object) -> str:
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _members(owner: object) -> Iterator[tuple[str, object]]:
    """The attributes of a class or function, less the records that Python keeps there."""
    for name, value in sorted(vars(owner).items()):
        is_method = callable(value) or isinstance(value, classmethod)
        if name not in _NOT_BEHAVIOUR and (is_method or not name.startswith("__")):
            yield name, value


def _steps(code: CodeType) -> list[dis.Instruction]:
    steps: list[dis.Instruction] = []
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME" and step.argval in _NOT_BEHAVIOUR:
            steps.pop()
        elif step.opname not in _FILLERS:
            steps.append(step)
    return steps


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _as_pickled(value: object) -> tuple[Any, ...]:
    """What a copy of the object would be made from."""
    reduce = copyreg.dispatch_table.get(type(value))
    parts = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return (parts,)
    state = parts[2] if len(parts) > 2 else None
    if type(state) is dict:  # a cached property is there or not by what has been asked so far
        state = {
            name: item
            for name, item in state.items()
            if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
        } or None
    return *parts[:2], state, *(tuple(items or ()) for items in parts[3:5])


@functools.cache
def _is_installed(package: str) -> bool:
    """Whether it lies in the standard library or where pip puts packages."""
    if package == "__main__":
        return False
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    if spec.origin in ("built-in", "frozen"):
        return True
    folders = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    places = [spec.origin] if spec.origin else spec.submodule_search_locations or ()
    return any(
        Path(place).resolve().is_relative_to(Path(folder).resolve())
        for place in places
        for folder in folders
    )
