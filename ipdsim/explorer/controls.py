"""The page's inputs. Each changes one field of the entries, and shows that field's message."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import solara
from solara.components.input import use_change

from ipdsim.explorer.entries import COPY, PLAYERS, Entries, PlayerEntry
from ipdsim.players import Learner
from ipdsim.players.strategies import RECIPES

PAYOFF_GRID = (
    "display: grid; grid-template-columns: auto 1fr 1fr; gap: 0 12px; align-items: baseline"
)
LEARNER_HINT = "Such as memory=10,initial=2,foregone=0.5"


@dataclass(frozen=True)
class Form:
    """Lays out controls inside the component that is being rendered."""

    entries: solara.Reactive[Entries]
    messages: Mapping[str, str]

    def game(self) -> None:
        solara.Text("What a player gets", classes=["subtitle-2"])
        with solara.Div(style=PAYOFF_GRID):
            for heading in "", "against C", "against D":
                solara.Text(heading, classes=["caption"])
            for action, keys in ("for C", "RS"), ("for D", "TP"):
                solara.Text(action, classes=["caption"])
                for key in keys:
                    self._text(key)
        self.slider("noise", "noise", 0, 0.5, 0.01)
        self._text("seed")

    def player(self, entry: str, label: str, *, may_copy: bool = False) -> None:
        current: PlayerEntry = getattr(self.entries.value, entry)

        def change(**changes: Any) -> None:
            self._set(entry, replace(getattr(self.entries.value, entry), **changes))

        names = [COPY] * may_copy + list(PLAYERS)
        solara.Select(
            label,
            values=names,
            value=current.name,
            on_value=lambda name: change(name=name, more=""),
        )
        if current.name == COPY:
            return
        hint = LEARNER_HINT
        if current.name == Learner.keyword:
            _slider("alpha", current.alpha, lambda alpha: change(alpha=alpha), 0, 1, 0.01)
            _slider("beta", current.beta, lambda beta: change(beta=beta), 0, 5, 0.05)
        else:
            recipe = RECIPES[current.name]
            hint = f"{recipe.summary} Parameters: {', '.join(recipe.settings) or 'none'}."
        with solara.Div(classes=["mb-3"]):
            fault = self.messages.get(entry)
            Typed("further parameters", current.more, lambda more: change(more=more), fault, hint)

    def slider(self, entry: str, label: str, low: float, high: float, step: float) -> None:
        _slider(
            label, getattr(self.entries.value, entry), partial(self._set, entry), low, high, step
        )

    def choice(self, entry: str, values: Sequence[Any]) -> None:
        value = getattr(self.entries.value, entry)
        solara.Select(entry, values=list(values), value=value, on_value=partial(self._set, entry))

    def _text(self, entry: str) -> None:
        value = getattr(self.entries.value, entry)
        Typed(entry, value, partial(self._set, entry), self.messages.get(entry))

    def _set(self, entry: str, value: Any) -> None:
        self.entries.set(replace(self.entries.value, **{entry: value}))


@solara.component  # type: ignore[untyped-decorator]
def Typed(
    label: str, value: str, on_value: Callable[[str], None], fault: str | None, hint: str = ""
) -> None:
    """A text field that reports on Enter or on leaving it.

    It keeps its draft, which Solara's InputText loses if the page changes during the typing.
    """
    draft = solara.use_reactive(value)
    field = solara.v.TextField(
        label=label,
        v_model=draft.value,
        on_v_model=draft.set,
        error=bool(fault),
        messages=list(filter(None, [fault or hint])),
        hide_details="auto",
    )
    use_change(field, on_value)


def _slider(
    label: str,
    value: float,
    on_value: Callable[[float], None],
    low: float,
    high: float,
    step: float,
) -> None:
    with solara.Div(style="display: flex; align-items: center"):
        solara.Text(f"{label} {value:g}", style="min-width: 5.5em; white-space: nowrap")
        solara.v.Slider(
            v_model=value,
            on_v_model=lambda moved: on_value(round(moved, 9)),  # the browser adds steps in floats
            min=low,
            max=high,
            step=step,
            hide_details=True,
            class_=f"slider-{label}",
        )
