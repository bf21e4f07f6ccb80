"""A command from a verb: its parameters, and how it hands over its result."""

import os
from collections.abc import Callable, Sequence
from inspect import Parameter as Slot
from inspect import Signature
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token

from ipdsim.cli.rules import RULES_FILES, rules_from
from ipdsim.core.errors import InputError
from ipdsim.core.options import Count, Flag, Option, Parsed, Real
from ipdsim.verbs.verb import REQUIRED, Argument, Verb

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


JSON = Flag("json", "Print JSON instead of a table.")
PLOT = Parsed("plot", "Also draw the result in this .png, .svg or .pdf file.", picture_path)


def command(verb: Verb) -> Callable[..., bool]:
    """A function whose signature cyclopts reads. It returns the verb's verdict."""
    options = [*verb.options, RULES_FILES, *(() if verb.prints else (JSON, PLOT))]
    slots = [_slot(f"argument_{place}", argument) for place, argument in enumerate(verb.arguments)]
    signature = Signature([*slots, *(_slot(option.name, option) for option in options)])

    def run(*arguments: str, **keywords: Any) -> bool:
        given = signature.bind(*arguments, **keywords)
        given.apply_defaults()
        keywords = given.kwargs
        with rules_from(keywords.pop(RULES_FILES.name) or ()):
            if verb.prints:
                return verb.verdict(verb.call(*given.args, **keywords))
            json, plot = keywords.pop(JSON.name), keywords.pop(PLOT.name)
            result = verb.call(*given.args, **keywords, **(verb.for_plot if plot else {}))
            assert result is not None
            # Printed before it is drawn, so that a failed picture loses nothing.
            print(result.to_json() if json else result, flush=True)
            if plot:
                from ipdsim.plots.style import save

                save(result.plot, plot)
            return verb.verdict(result)

    vars(run)["__signature__"] = signature
    run.__annotations__ = {name: slot.annotation for name, slot in signature.parameters.items()}
    return run


def _slot(name: str, option: Option) -> Slot:
    def convert(_: type, tokens: Sequence[Token]) -> Any:
        return option(tokens[0].value)

    settings: dict[str, Any] = {"help": option.help, "allow_leading_hyphen": option.signed}
    kind: Any = Slot.KEYWORD_ONLY
    shown: Any = int if isinstance(option, Count) else float if isinstance(option, Real) else str
    if isinstance(option, Argument):
        kind = Slot.VAR_POSITIONAL if option.many else Slot.POSITIONAL_ONLY
        settings["name"] = option.name
    elif isinstance(option, Flag):
        shown = bool
    elif option.many or option.repeated:
        shown, settings["consume_multiple"] = list[str], option.many
    else:
        settings |= {"converter": convert, "n_tokens": 1}
    if option.default is False:
        settings["show_default"] = False
    default = Slot.empty if option.default is REQUIRED else option.default
    return Slot(name, kind, default=default, annotation=Annotated[shown, Parameter(**settings)])
