"""Serve the page to this machine alone, with nothing fetched from elsewhere or reported there."""

import os
import socket
import sys
import threading
import warnings
import webbrowser
from contextlib import suppress
from importlib import metadata
from typing import Any

from ipdsim.core.errors import InputError

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost")
PACKAGES = ("solara-server", "solara-assets", "uvicorn")
SOLARAS_OWN_KEYS = {"kernelid", "modelid"}  # with which a link would steer its front end

# Solara reads these as it is imported. They override the user's own.
ENVIRONMENT = {
    "SOLARA_APP": "ipdsim.explorer.page",
    "SOLARA_MODE": "production",  # in development, the page calls solara.dev
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",  # or it would store an identifier
    "SOLARA_ASSETS_PROXY": "true",  # the browser gets the front end from this server,
    "SOLARA_ASSETS_CDN": "offline:",  # which has it from solara-assets, and can fetch no other
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_TITLE": "ipdsim",
    "SOLARA_KERNEL_CULL_TIMEOUT": "10m",  # a lost page keeps playing until then
    "MPLBACKEND": "agg",
}


def serve(port: int, *, browser: bool) -> None:
    """Run until interrupted. Port 0 takes any that is free."""
    _require_extra()
    with _listen(port) as listener:
        os.environ.update(ENVIRONMENT)
        import uvicorn
        from solara.server.starlette import app

        address = f"http://{HOST}:{listener.getsockname()[1]}"
        print(address, flush=True)
        print("The explorer is at that address. Press Ctrl-C to stop.", file=sys.stderr)
        if browser:  # a terminal's browser would not return
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(local_only(app), log_level="warning", timeout_graceful_shutdown=2)
        warnings.filterwarnings("ignore", "Cookies with samesite")  # about use inside other sites
        with suppress(KeyboardInterrupt):  # the ordinary way to stop
            uvicorn.Server(config).run([listener])


def local_only(app: Any) -> Any:
    """Turn away what another site asks of the user's browser, by its own name or its own page."""
    from starlette.datastructures import URL, Headers, QueryParams
    from starlette.responses import PlainTextResponse

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        chosen = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            own = f"http://{headers.get('host')}"
            if URL(own).hostname not in LOCAL_NAMES or headers.get("origin", own) != own:
                chosen = PlainTextResponse("The explorer serves only its own page.", 403)
            elif SOLARAS_OWN_KEYS & QueryParams(scope["query_string"]).keys():
                refusal = (
                    f"This link cannot be used: it has a setting that the page lacks. Open {own}"
                )
                chosen = PlainTextResponse(refusal, 400)
        await chosen(scope, receive, send)

    return guarded


def _require_extra() -> None:
    try:
        for package in PACKAGES:
            metadata.version(package)
    except metadata.PackageNotFoundError as error:
        raise InputError(
            f"explore needs {error.name}, from the extra app. In ipdsim's folder, run: "
            'pip install ".[app]"'
        ) from None


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used ({os.strerror(error.errno or 0)}). "
            "Choose another, or 0 for any that is free."
        ) from None
