"""Running the application on a socket."""

import gc
import os
import socket
from typing import Any

import uvicorn
from litestar import Litestar
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from junco.errors import JuncoError

_HEADER_BYTES = 1 << 16


class _Protocol(HttpToolsProtocol):
    """Uvicorn's own holds headers of any size, and before any token is asked for."""

    _since_progress = 0  # bytes

    def data_received(self, data: Any) -> None:  # its type differs between versions of Uvicorn
        self._since_progress += len(data)
        super().data_received(data)
        if self._since_progress > _HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the headers are over the limit of {_HEADER_BYTES:,} bytes")

    def on_headers_complete(self) -> None:
        self._since_progress = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._since_progress = 0
        super().on_body(body)


def bind(host: str, port: int) -> socket.socket:
    """Without listening yet: a port in use is reported before the slow start, and no client waits through it."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise JuncoError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    return listener


def run(app: Litestar, listener: socket.socket) -> None:
    # No access log: a URL can hold a message or a token.
    config = uvicorn.Config(
        app, http=_Protocol, log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=10
    )
    listener.listen(config.backlog)
    host, port = listener.getsockname()[:2]
    print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    gc.freeze()  # what is loaded by now stays, and need not be searched for garbage
    uvicorn.Server(config).run([listener])
