"""The settings as the query of the page's address.

A link is anybody's text. It can only fill the page's own fields, and choose from its own menus.
"""

from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl, urlencode

from ipdsim.core.errors import InputError
from ipdsim.explorer.controls import SEATS, USUAL, Settings, completed, word_menus

LONGEST = 20_000  # characters: room for a memory-n table of 1,024 chances in each seat
QUOTED = 40  # characters of a link that a message repeats


def write_query(settings: Settings) -> str:
    """The settings that differ from their starts."""
    starts = completed({seat: settings[seat] for seat in SEATS}) | USUAL
    changed = {key: text for key, text in settings.items() if text != starts[key]}
    return urlencode(changed, safe="/,")


def read_query(query: str, menus: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Every setting. A field's text is left for the field to judge, as if it had been typed."""
    if len(query) > LONGEST:
        raise InputError(f"it has {len(query):,} characters, and the limit is {LONGEST:,}.")
    given: dict[str, str] = {}
    pairs = parse_qsl(query, keep_blank_values=True)
    menus = {**menus, **word_menus(dict(pairs))}
    for key, text in pairs:
        if key in given:
            raise InputError(f"it sets {key[:QUOTED]!r} twice.")
        if key in menus and text not in menus[key]:
            own = " A rule of one's own is offered if the explorer was started with its file."
            raise InputError(
                f"its {key} is {text[:QUOTED]!r}, which is not among {', '.join(menus[key])}."
                + (own if key in SEATS else "")
            )
        if not text.isprintable():  # a field would hide it
            raise InputError(f"its {key[:QUOTED]!r} holds a character that cannot be shown.")
        given[key] = text
    known = completed({seat: given[seat] for seat in SEATS if seat in given})
    for key in given:
        if key not in known:
            raise InputError(f"it sets {key[:QUOTED]!r}, and the page has no such setting.")
    return known | given
