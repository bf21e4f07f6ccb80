"""``--rules FILE``: the one place where ipdsim runs a file of the user's code."""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from ipdsim.core.errors import InputError
from ipdsim.core.files import locate, naming
from ipdsim.core.options import Option

RULES_FILES = Option(
    "rules",
    "Run this Python file, and name each Rule in it after its class: MovingTarget is "
    "moving-target. It may be given again.",
    repeated=True,
)


@contextmanager
def rules_from(paths: Sequence[str]) -> Iterator[None]:
    """Within the block, the rules of these files are players that can be named."""
    if not paths:
        yield
        return
    from ipdsim.players.parse import READERS
    from ipdsim.players.rule import RULES

    built_in = [name for name, rule in RULES.items() if rule.__module__.startswith("ipdsim.")]
    taken = dict.fromkeys([*READERS, *built_in], "a built-in player")
    with ExitStack() as stack:
        stack.callback(RULES.update, dict(RULES))
        stack.callback(RULES.clear)
        for number, path in enumerate(dict.fromkeys(map(locate, paths))):
            before = dict(RULES)
            stack.enter_context(_running(path, f"ipdsim_rules_{number}"))
            found = {name: rule for name, rule in RULES.items() if before.get(name) is not rule}
            with naming(path):
                if not found:
                    raise InputError(
                        "it defines no rule: a subclass of ipdsim.Rule with the methods start, "
                        "learn, and weight or logit."
                    )
                for name in sorted(found.keys() & taken):
                    raise InputError(
                        f"the rule {found[name].__name__} would hide {name}, which is "
                        f"{taken[name]}. Rename the class."
                    )
            taken |= dict.fromkeys(found, f"a rule in {path}")
        yield


@contextmanager
def _running(path: Path, name: str) -> Iterator[None]:
    """Run the file as a module that can import its neighbours, and that workers get by value."""
    import cloudpickle

    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"rules {str(path)!r} cannot be read ({error.strerror}).") from None
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = file = str(path.absolute())
    cloudpickle.register_pickle_by_value(module)
    sys.path.append(folder := str(path.absolute().parent))
    try:
        try:
            with redirect_stdout(sys.stderr):  # standard output is the result's alone
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{path}{_fault(error, file)}") from None
        yield
    finally:
        sys.path.remove(folder)
        cloudpickle.unregister_pickle_by_value(module)
        del sys.modules[name]


def _fault(error: BaseException, file: str) -> str:
    """The last line of the user's file that was reached, and what went wrong."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    cause = str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, cause = [error.lineno], error.msg
    place = f", line {lines[-1]}" if lines and lines[-1] else ""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{place}: {kind}{cause}"
