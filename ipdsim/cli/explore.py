"""``ipdsim explore``."""

from typing import Annotated

from cyclopts import Parameter

from ipdsim.cli.parameters import parameter
from ipdsim.core.options import Count

PORT = Count("port", "The port on 127.0.0.1, or 0 for any that is free.", 0, 65_535)


def command(
    *,
    port: Annotated[int, parameter(PORT)] = 8765,
    no_browser: Annotated[bool, Parameter(help="Only print the page's address.")] = False,
) -> None:
    from ipdsim.explorer.server import serve

    serve(port, browser=not no_browser)
