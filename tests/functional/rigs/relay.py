"""A mirror on loopback that hands on the real sites' files, and counts them."""

from __future__ import annotations

import threading
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rigs.web import LOOPBACK

_ASKED = ("Accept", "If-Modified-Since", "If-None-Match", "Range", "User-Agent")
_ANSWERED = ("Cache-Control", "Content-Range", "Content-Type", "ETag", "Last-Modified")


@dataclass
class Transfer:
    site: str
    path: str
    bytes: int = 0  # Of the body.


class Relay(ThreadingHTTPServer):
    """Serves each of `sites`, a name and an address, under `url`/NAME."""

    def __init__(self, sites: dict[str, str]) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.sites = sites
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        self._transfers: list[Transfer] = []

    def __enter__(self) -> Relay:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def take_transfers(self) -> list[Transfer]:
        taken, self._transfers = self._transfers, []
        return taken


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Relay

    def log_message(self, *_: object) -> None:
        """The log is the transfers."""

    def do_GET(self) -> None:
        _, site, path = self.path.split("/", 2)
        transfer = Transfer(site, path)
        self.server._transfers.append(transfer)
        headers = {name: self.headers[name] for name in _ASKED if name in self.headers}
        address = f"{self.server.sites[site]}/{path}"
        request = urllib.request.Request(address, headers=headers, method=self.command)
        try:
            answer = urllib.request.urlopen(request, timeout=300)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            self.send_response(answer.status)
            for name in _ANSWERED:
                if name in answer.headers:
                    self.send_header(name, answer.headers[name])
            length, page = answer.headers["Content-Length"], b""
            is_page = self.command == "GET" and self.path.endswith("/")
            if is_page or length is None:
                page = self._with_own_links(answer.read()) if is_page else answer.read()
                length = len(page)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            chunk = page or answer.read(1 << 20)
            while chunk:
                self.wfile.write(chunk)
                transfer.bytes += len(chunk)
                chunk = answer.read(1 << 20)

    do_HEAD = do_GET

    def _with_own_links(self, page: bytes) -> bytes:
        """PyPI's pages lead to another site."""
        for name, address in self.server.sites.items():
            page = page.replace(address.encode(), f"{self.server.url}/{name}".encode())
        return page
