"""viser's server, closed to everything but its own page.

As it comes, it takes a websocket from any page that the browser has open, and any client may ask
it for a public tunnel. It has no setting for either, so the origin check is added to the call with
which it starts to listen. Our script and styles are added to its page there too.
"""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from typing import Any

import viser
from websockets.asyncio import server as websockets
from websockets.http11 import Request, Response

from ...core.errors import InputError
from ..reports.pages import fill

HOST = "127.0.0.1"
_NAMES = (HOST, "localhost")
_starting = threading.Lock()

Handler = Callable[[websockets.ServerConnection, Request], Response | None]


class _Unshared(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        return None


@contextmanager
def serving(port: int) -> Iterator[viser.ViserServer]:
    """A server on this port of loopback, or on the next free one. Port 0 is any."""
    is_guarded = False

    def guarded(*arguments: Any, process_request: Handler, **options: Any) -> Any:
        nonlocal is_guarded
        is_guarded = True
        return serve(*arguments, process_request=_guard(process_request), **options)

    quiet = redirect_stdout(io.StringIO())  # viser's banners
    with _starting, quiet:
        serve, websockets.serve = websockets.serve, guarded
        try:
            server = _Unshared(HOST, port, verbose=False)
        finally:
            websockets.serve = serve
    try:
        if not is_guarded:
            raise InputError(f"the studio cannot guard viser {viser.__version__}; install 1.1")
        yield server
    finally:
        with quiet:
            server.stop()


def _guard(handler: Handler) -> Handler:
    def guarded(connection: websockets.ServerConnection, request: Request) -> Response | None:
        host, origin = (", ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        name, _, port = host.partition(":")
        # Another name is a site that has pointed its own at this computer. A query could send the
        # page to another server, whose scripts would then run as ours.
        is_ours = name in _NAMES and (port or "80").isdecimal() and request.path == "/"
        if "Upgrade" in request.headers:
            is_ours &= origin == f"http://{host}"
        if not is_ours:
            return connection.respond(HTTPStatus.FORBIDDEN, "Only the studio's page may connect.\n")
        if "Accept-Encoding" in request.headers:
            del request.headers["Accept-Encoding"]
        response = handler(connection, request)
        if response:
            additions = f"<style>{fill('studio.css')}</style><script>{fill('studio.js')}</script>"
            response.body = bytes(response.body).replace(b"</head>", f"{additions}</head>".encode())
            response.headers.pop("Content-Length", None)
            response.headers["Content-Length"] = str(len(response.body))
            response.headers["Content-Security-Policy"] = (
                f"default-src 'self' ws://{host} data: blob: 'unsafe-inline' 'unsafe-eval'; "
                "frame-ancestors 'none'"
            )
        return response

    return guarded
