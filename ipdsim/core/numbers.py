"""The one reader of numbers as people type them and spreadsheets show them.

Most cells mean one number in every locale that can read them: ``3,5``, ``1 100,25``, ``$3,200.50``.
Only ``1,500`` and ``5.000`` mean two, and for those the decimal mark must be known.
"""

import math
import re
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
    | {0x2019: "'", 0x2044: "/", 0xBC: " 1/4", 0xBD: " 1/2", 0xBE: " 3/4"}
)
CURRENCY = "[$\u00a3\u00a5\u20a0-\u20bf]"
DRESSED = re.compile(rf"'?([+-]?) ?(?:{CURRENCY} ?)?([+-]?)(.+?) ?(?:{CURRENCY}|(%))?")
FRACTION = re.compile(r"(?:(\d+) +)?(\d+)/(0*[1-9]\d*)")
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
    parts = len(text) <= MAX_LENGTH and DRESSED.fullmatch(text.translate(PLAIN_FORMS).strip())
    if not parts or (parts[1] and parts[2]):
        return {}
    sign, scale = parts[1] or parts[2], 100 if parts[4] else 1
    if fraction := FRACTION.fullmatch(parts[3]):
        units, above, below = map(int, fraction.groups("0"))
        return dict.fromkeys(DIGITS, int(f"{sign}{units * below + above}") / below / scale)
    found = {}
    for name, pattern in DIGITS.items():
        if digits := pattern.fullmatch(parts[3]):
            whole, part = re.sub(r"\D", "", digits["whole"]), digits["part"] or 0
            found[name] = float(f"{sign}0{whole}.{part}{digits['power'] or ''}") / scale
    return found


def is_number(text: str) -> bool:
    return bool(readings(text))


def read_numbers(
    texts: Sequence[str],
    place: Callable[[int], str],
    decimal: str | None = None,
    separator: str = "",
) -> list[float]:
    """The finite numbers in cells that belong together, such as a column or a matrix.

    ``place(i)`` names cell ``i`` in a message. ``decimal`` is the user's setting; without it, the
    other cells show the mark. Failing that, ``$1,500`` has a decimal point, and so has ``1.125``
    between commas or in a workbook. ``1,500`` and ``3.200`` are refused.
    """
    distinct = {text: readings(text) for text in dict.fromkeys(texts)}
    shown = {mark for found in distinct.values() if len(found) == 1 for mark in found}
    marks = {DECIMAL(decimal)} if decimal else shown
    usual = r"\W*[$\u00a3\u00a5]\W*\d+,\d+" + (r"|-?[\d.]+[1-9]" if separator in "," else "")
    values = {}
    for text, found in distinct.items():
        options = set(found.values())
        if len(options) == 2 and (marks or re.fullmatch(usual, text)):
            options = {found[mark] for mark in marks or ["point"]}
        if len(options) != 1 or not all(map(math.isfinite, options)):
            cell = f"{place(texts.index(text))} holds {text[:40]!r}, which"
            if len(options) == 2:
                raise ambiguous(cell, {f"decimal={m}": f"{v:g}" for m, v in found.items()})
            raise InputError(f"{cell} is not a finite number.")
        values[text] = options.pop()
    return [values[text] for text in texts]


def ambiguous(subject: str, meanings: dict[str, str]) -> InputError:
    """The refusal of whatever has several readings, with the setting that chooses each."""
    choices = ", or ".join(f"{setting} for {meaning}" for setting, meaning in meanings.items())
    return InputError(f"{subject} is ambiguous. Add the setting {choices}.")
