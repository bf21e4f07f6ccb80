"""The short text form of a specification: ``name`` or ``name:key=value,key=value``."""

import re
from collections.abc import Iterable, Mapping

from ipdsim.core.errors import InputError, unknown

# What a spreadsheet would run, also after blanks, or after a separator that is not the comma.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=\s*[=+\-@])")


def split_name(text: str) -> tuple[str, str]:
    """The name in lower case, and the text of its settings."""
    name, _, settings = text.partition(":")
    return name.strip().lower(), settings


def read_settings(
    text: str, owner: str, known: Iterable[str], required: Iterable[str] = ()
) -> dict[str, str]:
    """Read ``key=value,...``. Keys match ``known`` in any letter case; values stay text."""
    spelling = {key.lower(): key for key in known}
    settings: dict[str, str] = {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(
                f"{owner} takes key=value pairs separated by commas, got {item.strip()!r}. "
                "Write decimals with a point."
            )
        name = spelling.get(key.lower().replace("-", "_"))
        if name is None:
            raise unknown(f"{owner} parameter", key, spelling.values())
        if name in settings:
            raise InputError(f"{owner} parameter {name} is given twice.")
        settings[name] = value
    if missing := [key for key in required if key not in settings]:
        example = ",".join(f"{key}=..." for key in missing)
        raise InputError(f"{owner} needs a value for {' and '.join(missing)}: add {example}")
    return settings


def write_settings(settings: Mapping[str, object]) -> str:
    return ",".join(f"{key}={write_value(value)}" for key, value in settings.items())


def write_value(value: object) -> str:
    """The shortest text that reads back as the value. Items of a tuple are joined by ';'."""
    if isinstance(value, tuple):
        return ";".join(map(write_value, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def inert(text: str) -> str:
    """Text for a CSV file, with an apostrophe where a spreadsheet would see a formula."""
    return FORMULA.sub(r"\1'", text)


def write_count(count: int, noun: str) -> str:
    """Such as ``1 round`` or ``1,000 rounds``."""
    return f"{count:,} {noun}{'s' if count > 1 else ''}"
