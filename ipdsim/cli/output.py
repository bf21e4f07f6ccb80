"""How every command hands over its result: a table or JSON, and perhaps a picture."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ipdsim.cli.parameters import checked
from ipdsim.core.errors import InputError
from ipdsim.core.results import Result

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg")


def picture_path(text: str) -> Path:
    """A path where a picture can be written. Checked first, so that no long run is wasted."""
    path = Path(os.path.expanduser(text))
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"plot must end in one of {', '.join(PICTURE_SUFFIXES)}, got {text!r}.")
    if not os.path.isdir(path.parent):
        raise InputError(f"plot {text!r} is in a folder that does not exist. Create it first.")
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise InputError(f"plot {text!r} cannot be written. Choose another path.")
    return path


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Output:
    """The options ``--json`` and ``--plot``."""

    json: Annotated[bool, Parameter(help="Print JSON instead of a table.")] = False
    plot: Annotated[
        Path | None, checked(picture_path, "Also draw the result in this .png, .svg or .pdf file.")
    ] = None

    def emit(self, result: Result) -> None:
        """Print the result before drawing it, so that a failed picture loses nothing."""
        print(result.to_json() if self.json else result, flush=True)
        if self.plot is not None:
            from ipdsim.plots.style import save

            save(result.plot, self.plot)


DEFAULT_OUTPUT = Output()
