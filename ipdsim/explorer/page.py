"""The Solara app, which joins the markup in page.vue to a session.

The browser owns the settings, so nothing that the server sends can disturb what is being typed.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import solara

from ipdsim.core.errors import InputError
from ipdsim.explorer.address import read_query
from ipdsim.explorer.controls import MENUS, SEATS, SLIDERS, completed, offers
from ipdsim.explorer.entries import player_menus
from ipdsim.explorer.session import Request, Session


@solara.component
def Page() -> None:
    query = solara.use_router().search or ""
    form = solara.use_memo(lambda: _form(query), [])
    shown, publish = solara.use_state(None)
    session: Session = solara.use_memo(lambda: Session(publish), [])

    def start() -> Callable[[], None]:
        threading.Thread(target=session.run, daemon=True).start()
        return session.close

    solara.use_effect(start, [])
    solara.Title("ipdsim")
    _Markup(form=form, shown=shown, event_ask=lambda request: session.ask(Request(**request)))


@solara.component
def Layout(children: Sequence[Any] = ()) -> None:
    """In place of Solara's own, which would add a bar and a sidebar."""
    solara.Div(children=list(children))


@solara.component_vue("page.vue")
def _Markup(form: Any, shown: Any, event_ask: Any) -> None: ...


def _form(query: str) -> dict[str, Any]:
    """All that the browser needs to lay out the controls, and their first settings."""
    menus = {key: list(menu) for key, menu in MENUS.items()} | player_menus()
    try:
        settings, complaint = read_query(query, menus), ""
    except InputError as error:
        settings = completed({})
        complaint = f"This link cannot be used: {error} The page shows its usual settings."
    players = {
        name: {
            "summary": offer.summary,
            "hint": offer.hint,
            "sliders": [slider.to_dict() for slider in offer.sliders],
            "words": {key: list(menu) for key, menu in offer.words.items()},
            "starts": {seat: offer.starts(seat) for seat in SEATS},
        }
        for name, offer in offers().items()
    }
    return {
        "settings": settings,
        "complaint": complaint,
        "menus": menus,
        "players": players,
        "sliders": {key: slider.to_dict() for key, slider in SLIDERS.items()},
    }
