"""The bench's HTTP servers, which only this computer can reach."""

import json
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ...core.errors import InputError
from ...hardware.bench import PATH

HOST = "127.0.0.1"
_MOST_BYTES = 4096


class QuietHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def reply(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(handler: type[QuietHandler], stack: ExitStack) -> int:
    """Serve until `stack` closes. The port."""
    server = stack.enter_context(ThreadingHTTPServer((HOST, 0), handler))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    stack.callback(server.shutdown)
    return server.server_port


def serve_requests(show: Callable[[Any], str], stack: ExitStack) -> int:
    """Answer each JSON value that `hardware.bench.show` posts with what `show` makes of it."""

    class Handler(QuietHandler):
        def do_POST(self) -> None:
            length = self.headers.get("Content-Length", "")
            # A browser names the origin of whatever a page posts.
            if self.path != PATH or "Origin" in self.headers:
                return self.reply(HTTPStatus.FORBIDDEN, b"only stripescan may ask")
            try:
                if not length.isdecimal() or int(length) > _MOST_BYTES:
                    raise InputError(f"a request may have {_MOST_BYTES} bytes")
                self.reply(HTTPStatus.OK, show(json.loads(self.rfile.read(int(length)))).encode())
            except (InputError, ValueError, RecursionError) as error:
                self.reply(HTTPStatus.BAD_REQUEST, str(error).encode())

    return serve(Handler, stack)
