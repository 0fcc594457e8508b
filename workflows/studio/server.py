"""viser's server, closed to everything but its own page.

As it comes, it takes a websocket from any page that the browser has open, and any client may ask
it for a public tunnel. It has no setting for either.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio import server as websockets
from websockets.http11 import Request, Response

from ...core.errors import InputError

HOST = "127.0.0.1"
_NAMES = (HOST, "localhost")

Handler = Callable[[websockets.ServerConnection, Request], Response | None]


class _Unshared(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        return None


@contextmanager
def serving(port: int) -> Iterator[viser.ViserServer]:
    """A server on this port of loopback, or on the next free one. Port 0 is any."""
    serve = websockets.serve

    def guarded(*arguments: Any, process_request: Handler, **options: Any) -> Any:
        return serve(*arguments, process_request=_guard(process_request), **options)

    quiet = redirect_stdout(io.StringIO())  # viser's banners
    with quiet, patch.object(websockets, "serve", side_effect=guarded) as stand_in:
        server = _Unshared(HOST, port, verbose=False)
    try:
        if not stand_in.called:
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
        response = handler(connection, request)
        if response:
            response.headers["Content-Security-Policy"] = (
                f"default-src 'self' ws://{host} data: blob: 'unsafe-inline' 'unsafe-eval'; "
                "frame-ancestors 'none'"
            )
        return response

    return guarded
