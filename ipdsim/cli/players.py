"""``ipdsim players``."""

import json as json_text

from ipdsim.cli.commands import JSON
from ipdsim.core.results import Table
from ipdsim.core.text import write_value
from ipdsim.verbs.verb import Verb

FOOTNOTE = """\
Write a player as name or name:key=value,... A parameter marked * is required, and one shown with
no value is unset or derived from the game. An opening is the move in round 1: C, D or the
chance of C."""


def _call(*, json: bool) -> None:
    from ipdsim.players.parse import catalogue

    entries = catalogue()
    if json:
        print(json_text.dumps({"players": [entry._asdict() for entry in entries]}, indent=2))
        return
    rows = []
    for name, summary, required, defaults in entries:
        settings = [f"{key}*" for key in required]
        settings += (k if v is None else f"{k}={write_value(v)}" for k, v in defaults.items())
        lines = (" ".join(settings[first : first + 3]) for first in range(0, len(settings), 3))
        rows.append([name, summary, "\n".join(lines)])
    print(Table(["player", "what it does", "parameters"], rows, labels=3), FOOTNOTE, sep="\n\n")


VERB = Verb(_call, options=[JSON], prints=True)
