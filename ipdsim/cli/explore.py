"""``ipdsim explore``."""

from ipdsim.core.options import Count, Flag
from ipdsim.verbs.verb import Verb

PORT = Count("port", "The port on 127.0.0.1, or 0 for any that is free.", 0, 65_535, default=8765)


def _call(*, port: int, no_browser: bool) -> None:
    from ipdsim.explorer.server import serve

    serve(port, browser=not no_browser)


VERB = Verb(_call, (), (PORT, Flag("no_browser", "Only print the page's address.")), prints=True)
