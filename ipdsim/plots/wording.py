"""A sweep's axes, columns and horizons in words."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# The first that matches a whole name is used. Actions are the user's labels, and stay as typed.
PHRASES = {
    r"payoff\.(.+?)\.(.+)": "payoff for {0} against {1}",
    r"(row|column)\.payoff\.(.+?)\.(.+)": "{0}'s payoff at {1}/{2}",
    r"(row|column)": "{0} player",
    r"(row|column)[._](.+)": "{0}'s {words}",
    r"players\.(\d+)\.(.+)": "{words} of kind {0}",
    r"players\.(.+)": "players' {words}",
    r"(cooperation|payoff|abundance)_(\d+)": "{0} of kind {1}",
    r"lyapunov": "Lyapunov exponent",
}
STATISTICS = {
    "stderr": "standard error",
    "error": "numerical error",
    "low": "interval's low end",
    "high": "interval's high end",
}


def in_words(name: str) -> str:
    """An axis or a column: ``payoff.Stag.Hare`` is the payoff for Stag against Hare."""
    statistic, _, of = name.partition("_")
    if of and statistic in STATISTICS:
        return f"{STATISTICS[statistic]} of {in_words(of)}"
    for pattern, phrase in PHRASES.items():
        if found := re.fullmatch(pattern, name):
            parts = found.groups()
            return phrase.format(*parts, words=_spaced(parts[-1] if parts else ""))
    return _spaced(name)


def sweep_titles(title: str, axes: Sequence[str], frame: "pd.DataFrame") -> tuple[str, str]:
    """The title with the horizons, and those alone. The panels say what is varied."""
    title = title.removesuffix(f", varying {', '.join(axes)}")
    if "horizon" not in frame:
        return title, ""
    spans = frame.dropna(subset="horizon").groupby("method", sort=False)["horizon"].unique()
    methods: dict[str, list[str]] = {}
    for method, found in spans.items():
        if len(found) == 1:  # else it is an axis
            methods.setdefault(_over(found[0]), []).append(str(method))
    if [len(named) for named in methods.values()] == [len(spans)]:
        (brief,) = methods
    else:
        brief = ", ".join(f"{span} ({', '.join(named)})" for span, named in methods.items())
    if brief not in title:  # a study's own title may say it
        title += f"\n{brief[0].upper()}{brief[1:]}."
    return title, brief


def _over(horizon: str) -> str:
    return f"{'at' if horizon.startswith('the end') else 'over'} {horizon}"


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])[._](?=\w)", " ", name)
