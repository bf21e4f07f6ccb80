"""The ``ipdsim`` command: its list of commands, and its exit statuses.

The commands are the verbs of ``ipdsim.verbs`` and the few that are declared here in the same way.
"""

import io
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.verbs import VERBS

COMMANDS = VERBS | {
    "sweep": "Run a study over a grid of parameters, and draw it.",
    "explore": "Watch a match or a lattice in the browser.",
    "players": "List the players and their parameters.",
}

DONE = 0
DISAGREES = 1
BAD_INPUT = 2
UNSOLVABLE = 3
FAULT = 70  # EX_SOFTWARE. Python's own status for a crash is 1, which would read as a verdict.
INTERRUPTED = 130  # 128 + SIGINT, as shells report it
PIPE_CLOSED = 141  # 128 + SIGPIPE


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line (by default the process's own) and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label must not cost a finished result
    try:
        return DISAGREES if parse(arguments)() is False else DONE
    except CycloptsError as error:
        cause = error.__cause__
        return _refuse(cause if isinstance(cause, InputError) else error, BAD_INPUT)
    except InputError as error:
        return _refuse(error, BAD_INPUT)
    except UnsolvableError as error:
        return _refuse(error, UNSOLVABLE)
    except MemoryError:
        return _refuse("out of memory. Ask for a smaller problem.", UNSOLVABLE)
    except KeyboardInterrupt:
        return _refuse("interrupted.", INTERRUPTED)
    except Exception as error:
        if isinstance(error, BrokenPipeError) and _reader_has_left():
            # Python flushes standard output once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        traceback.print_exc()
        return FAULT


def parse(arguments: Sequence[str] | None) -> Callable[[], bool | None]:
    """The command that a command line asks for, ready to run."""
    words = sys.argv[1:] if arguments is None else arguments
    app = App(
        name="ipdsim",
        help="Learning in repeated games, simulated fast and solved exactly.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        entry = App(name=name, help=summary, sort_key=place)
        app.command(entry)
        if name in words:  # the others are only listed, which keeps help quick
            _load(name, entry)
    command, given, _ = app.parse_args(
        arguments, print_error=False, exit_on_error=False, verbose=False
    )
    return partial(command, *given.args, **given.kwargs)


def _load(name: str, app: App) -> None:
    from ipdsim.cli.commands import command

    verb = import_module(f"ipdsim.{'verbs' if name in VERBS else 'cli'}.{name}").VERB
    if isinstance(verb, dict):
        for member, own in verb.items():
            app.command(command(own), name=member, help=own.help)
    else:
        app.default(command(verb))


def _reader_has_left() -> bool:
    """Whether it is our own output that is broken. Any other broken pipe is a fault to report."""
    try:
        for stream in (sys.stdout, sys.stderr):
            print(file=stream, flush=True)
    except OSError:
        return True
    return False


def _refuse(reason: object, status: int) -> int:
    from ipdsim.core.results import plain

    print("ipdsim:", plain(" ".join(str(reason).splitlines())), file=sys.stderr)
    return status
