"""Services on loopback for the `http` system: the shipped example, `bench serve`, and one that a test scripts."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import BENCH, EXAMPLES


def example_service(*flags):
    """Its address, while it runs in a process of its own."""
    return _running(sys.executable, EXAMPLES / "service.py", *flags)


def served(*arguments):
    """The address of `bench serve`, while it runs."""
    return _running(BENCH, "serve", *arguments)


@contextmanager
def _running(*command):
    with subprocess.Popen([*map(str, command), "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


class Handler(BaseHTTPRequestHandler):
    """`server.answer` gives a JSON value, a (status, text) pair, or an iterator of events or raw bytes to stream."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(dict(self.headers))
        answer = self.server.answer(request)
        status, text = answer if isinstance(answer, tuple) else (200, None)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if hasattr(answer, "__next__") else "application/json")
            self.end_headers()
            if not hasattr(answer, "__next__"):
                self.wfile.write((json.dumps(answer) if text is None else text).encode())
                return
            for event in answer:
                self.wfile.write(event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode())
                time.sleep(0.03)

    def log_message(self, *arguments):
        pass


class Service(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.headers = answer, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v2/answer"


@contextmanager
def scripted_service(answer):
    with Service(answer) as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
