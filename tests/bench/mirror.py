"""A web server on loopback, whose connections share one limit on their speed."""

import os
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

GIGABIT = 115e6
_PIECE = 1 << 20


class _Line:
    def __init__(self, speed):
        self._speed, self._free, self._lock = speed, 0.0, threading.Lock()

    def carry(self, size):
        with self._lock:
            # Oversleeping must not slow the line down.
            self._free = max(self._free, time.monotonic() - 0.01) + size / self._speed
            wait = self._free - time.monotonic()
        time.sleep(max(wait, 0))


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def end_headers(self):
        if self.path.endswith(".whl"):  # As PyPI says of its files.
            self.send_header("Cache-Control", "max-age=365000000, immutable, public")
        super().end_headers()

    def copyfile(self, source, outputfile):
        if not hasattr(source, "name"):
            return super().copyfile(source, outputfile)
        size = os.fstat(source.fileno()).st_size
        for offset in range(0, size, _PIECE):
            self.server.line.carry(min(_PIECE, size - offset))
            self.connection.sendfile(source, offset, _PIECE)
        return None


@contextmanager
def serving(folder, speed=GIGABIT):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.line = _Line(speed)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
