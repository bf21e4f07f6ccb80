"""The one reader of numbers as people type them and spreadsheets show them.

Most cells mean one number in every locale that can read them: ``3,5``, ``1 100,25``, ``$3,200.50``.
Only ``1,500`` and ``5.000`` mean two, and for those the decimal mark must be known.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from ipdsim.core.errors import InputError
from ipdsim.core.options import Choice

DECIMAL = Choice("decimal", "The decimal mark, which says what 1,500 is.", ("point", "comma"))

MAX_LENGTH = 200  # longer text is no number, which keeps every pattern quick
# Not NFKC normalisation, which would turn a footnote's raised 2 into a digit.
PLAIN_FORMS = (
    {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width characters
    | dict.fromkeys((0x2212, *range(0x2010, 0x2015)), "-")
    | dict.fromkeys((0xA0, 0x2009, 0x202F), " ")
    | {0x2019: "'"}
    | {0x2044: "/"}
)
CURRENCY = "[$\u00a3\u00a5\u20a0-\u20bf]"
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
DRESSED = re.compile(rf"'?([+-]?) ?(?:{CURRENCY} ?)?([+-]?)(.+?) ?(?:{CURRENCY}|(%))?")
FRACTION = re.compile(r"(?:(\d+) )?(\d+)/(0*[1-9]\d*)")
TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
# Thousands come in threes under one mark, or in India's twos before the last three.
DIGITS = {
    name: re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<mark>[ '{other}])\d{{3}}(?:(?P=mark)\d{{3}})*"
        rf"|[1-9]\d?(?:{other}\d\d)+{other}\d{{3}}|\d+|(?=\.\d))"
        rf"(?:{mark}(?P<part>\d{least}))?(?P<power>[eE][+-]?\d+)?"
    )
    for name, mark, other, least in (("point", r"\.", ",", "*"), ("comma", ",", r"\.", "+"))
}


def readings(text: str) -> dict[str, float]:
    """The number that a cell is under each decimal mark, ``point`` and ``comma``, if it is one."""
    if len(text) > MAX_LENGTH:
        return {}
    if PLAIN.fullmatch(text) and not TWO_WAYS.fullmatch(text):
        return dict.fromkeys(("point",) if "." in text else DIGITS, float(text))
    parts = DRESSED.fullmatch(text.translate(PLAIN_FORMS).strip())
    if not parts or (parts[1] and parts[2]):
        return {}
    sign, power = parts[1] or parts[2], 100 if parts[4] else 1
    if re.fullmatch("[\u00bc-\u00be\u2150-\u215e]", parts[3]):
        return dict.fromkeys(DIGITS, float(sign + "1") * unicodedata.numeric(parts[3]) / power)
    if fraction := FRACTION.fullmatch(parts[3]):
        units, above, below = map(int, fraction.groups("0"))
        return dict.fromkeys(DIGITS, int(f"{sign}{units * below + above}") / below / power)
    found = {}
    for name, pattern in DIGITS.items():
        if digits := pattern.fullmatch(parts[3]):
            whole = re.sub(r"\D", "", digits["whole"])
            found[name] = (
                float(f"{sign}0{whole}.{digits['part'] or 0}{digits['power'] or ''}") / power
            )
    return found


def is_number(text: str) -> bool:
    return bool(readings(text))


def spell(value: float) -> str:
    """Text that reads back as the value under either decimal mark: 1.125 becomes ``1.1250``."""
    text = str(value).removesuffix(".0")
    return text + "0" if TWO_WAYS.fullmatch(text) else text


def read_numbers(
    texts: Sequence[str],
    place: Callable[[int], str],
    decimal: str | None = None,
    separator: str = "",
) -> list[float]:
    """The finite numbers in cells that belong together, such as a column or a matrix.

    ``place(i)`` names cell ``i`` in a message. ``decimal`` is the user's setting; without it, the
    other cells show the mark. If they do not, ``5.000`` is 5 unless it is money or the file's
    ``separator`` is a semicolon or tab, ``$1,500`` is 1500, and ``1,500`` is refused.
    """
    distinct = {text: readings(text) for text in dict.fromkeys(texts)}
    shown = {mark for found in distinct.values() if len(found) == 1 for mark in found}
    marks = {DECIMAL(decimal)} if decimal else shown
    values = {}
    for text, found in distinct.items():
        options = set(found.values())
        if len(options) == 2 and len(marks) == 1:
            options = {found[mark] for mark in marks}
        elif len(options) == 2 and not marks and _usually_point(text, separator):
            options = {found["point"]}
        if len(options) != 1 or not all(map(math.isfinite, options)):
            problem = (
                f"ambiguous: {found['point']:g} or {found['comma']:g}. Add the setting "
                "decimal=point for the first, or decimal=comma for the second."
                if len(options) == 2
                else "not a finite number."
            )
            raise InputError(f"{place(texts.index(text))} holds {text[:40]!r}, which is {problem}")
        values[text] = options.pop()
    return [values[text] for text in texts]


def _usually_point(text: str, separator: str) -> bool:
    if re.search(CURRENCY, text):
        return bool(re.fullmatch(r"\W*[$\u00a3\u00a5]\W*\d+,\d+", text))
    return "." in text and separator not in (";", "\t")
