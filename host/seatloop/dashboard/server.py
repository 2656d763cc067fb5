"""Serves the page to this computer alone. Snapshots go as server-sent events, commands as POSTs."""

import contextlib
import json
import socketserver
import sys
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from math import inf
from pathlib import PurePath
from typing import Any, Self

from seatloop.dashboard.desk import Desk
from seatloop.errors import InputError, SeatloopError
from seatloop.games.live.network import LOOPBACK

USUAL_PORT = 20018
"""Tried first, so that a page that was left open finds the next drive."""
MAX_BODY_BYTES = 4096
MAX_PAGES = 4
"""A browser opens six connections to a host, and Stop must always find one free."""

_FRAME_S = 1 / 40
_PATIENCE_S = 5.0
_FAREWELL_S = 0.3
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    # No other site may frame the page either, or it could trick a click on Arm.
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(socketserver.ThreadingTCPServer):
    """A context manager. It takes its port at once, and answers from `serve` on."""

    daemon_threads = True
    block_on_close = False
    request_queue_size = 32
    allow_reuse_address = sys.platform != "win32"  # there, it would let two programs share a port
    desk: Desk

    def __init__(self, port: int = 0) -> None:
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(
                f"The dashboard can't use port {port}: {error.strerror}. Choose another with "
                "--dashboard-port, or leave that option out."
            ) from error
        port = self.server_address[1]
        self.url = f"http://{LOOPBACK}:{port}/"
        self.hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")
        self.files = {
            f"/{entry.name}": (_TYPES[suffix], entry.read_bytes())
            for entry in (files(__package__) / "page").iterdir()
            if (suffix := PurePath(entry.name).suffix) in _TYPES
        }
        self.files["/"] = self.files["/index.html"]
        self.places = threading.Semaphore(MAX_PAGES)
        self.closing = threading.Event()
        self.has_page = threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread:
            self.desk.conclude()
            self.closing.set()
            self.shutdown()
            deadline_s = time.perf_counter() + _FAREWELL_S
            for _place in range(MAX_PAGES):  # lets each page hear how the drive ended
                self.places.acquire(timeout=max(0.0, deadline_s - time.perf_counter()))
        self.server_close()

    def serve(self, desk: Desk) -> None:
        self.desk = desk
        self._thread = threading.Thread(target=self.serve_forever, args=[0.1], daemon=True)
        self._thread.start()


def open_server(port: int | None) -> Server:
    """With no port given, it takes the usual one, or else any that is free."""
    if port is None:
        with contextlib.suppress(InputError):
            return Server(USUAL_PORT)
    return Server(port or 0)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    timeout = _PATIENCE_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the page has closed, or has stopped reading
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the status line."""

    def parse_request(self) -> bool:
        """Every request passes here, whatever its method."""
        if not super().parse_request():
            return False
        if not self._is_from_our_page():
            self._refuse(HTTPStatus.FORBIDDEN, f"Only the page at {self.server.url} may ask.")
            return False
        return True

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/events":
            self._stream()
        elif path in self.server.files:
            self._answer(HTTPStatus.OK, *self.server.files[path])
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        try:
            answer = self.server.desk.obey(self.path.removeprefix("/"), self._read_details())
        except SeatloopError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._answer(HTTPStatus.OK, "application/json", json.dumps(answer).encode())

    def _is_from_our_page(self) -> bool:
        """Host gives away a name that was pointed at this computer, and Origin another site."""
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin")
        if len(hosts) != 1 or hosts[0] not in self.server.hosts:
            return False
        if origins or self.command != "GET":
            return origins == [f"http://{hosts[0]}"]
        site = self.headers.get("Sec-Fetch-Site", "none")
        return self.path == "/" or site in ("none", "same-origin")

    def _read_details(self) -> dict[str, Any]:
        with contextlib.suppress(ValueError, RecursionError):
            length = int(self.headers.get("Content-Length", 0))
            if 0 <= length <= MAX_BODY_BYTES:
                details = json.loads(self.rfile.read(length) or "{}")
                if isinstance(details, dict):
                    return details
        raise InputError(f"A command takes a JSON object of at most {MAX_BODY_BYTES} bytes.")

    def _stream(self) -> None:
        if not self.server.places.acquire(timeout=1):  # a reloaded page's old stream ends by then
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"{MAX_PAGES} pages are open. Close one.")
            return
        try:
            self.server.has_page.set()
            self.close_connection = True
            self._begin(HTTPStatus.OK, "text/event-stream")
            self._send_snapshots(self.server.desk)
        finally:
            self.server.places.release()

    def _send_snapshots(self, desk: Desk) -> None:
        """Always the newest, so a slow page misses some and nothing queues up."""
        sent_layout, is_last = None, False
        while not is_last:
            if (layout := desk.layout) != sent_layout:
                sent_layout, sent, sent_sliders, sent_s = layout, None, None, -inf
                self._event("layout", layout)
            is_last = self.server.closing.wait(_FRAME_S)
            if (sliders := desk.sliders()) != sent_sliders:
                sent_sliders = sliders
                self._event("sliders", json.dumps(sliders))
            if (snapshot := desk.snapshot) and snapshot is not sent and desk.layout == layout:
                sent = snapshot
                points = [point for point in snapshot.get("points", ()) if point[0] > sent_s]
                sent_s = points[-1][0] if points else sent_s
                self._event("snapshot", json.dumps(snapshot | {"points": points}))
        self._event("end", "{}")

    def _event(self, name: str, text: str) -> None:
        self.wfile.write(f"event: {name}\ndata: {text}\n\n".encode())

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.close_connection = True  # its body may be unread
        self._answer(status, "application/json", json.dumps({"message": message}).encode())

    def _answer(self, status: HTTPStatus, content_type: str, content: bytes) -> None:
        self._begin(status, content_type, len(content))
        self.wfile.write(content)

    def _begin(self, status: HTTPStatus, content_type: str, length: int | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        if length is not None:
            self.send_header("Content-Length", str(length))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
