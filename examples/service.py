"""A small service for `bench run --systems http`. It finds the filters in the synthetic chats of washer-shop.

python examples/service.py --port 8077
bench run --systems http --set url=http://127.0.0.1:8077 --datasets examples/washer-shop --tasks extract

At /v1/chat/completions it speaks OpenAI's chat protocol, and calls the tool of washer-search.json.

Two flags give a check a regression to find. With --broken it no longer understands German prices, and with --late it
finds no filter until the customer's second turn.
"""

import argparse
import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

BRANDS = "aquarion|washwell|rinsa"
PRICES = {r"at most (\d+) euro": "<={}", r"between (\d+) and (\d+) euro": "{}-{}"}
GERMAN_PRICES = {r"höchstens (\d+) euro": "<={}", r"zwischen (\d+) und (\d+) euro": "{}-{}"}


def extract(said: str, broken: bool) -> dict[str, Any]:
    filters: dict[str, Any] = {}
    for pattern, value in (PRICES if broken else PRICES | GERMAN_PRICES).items():
        if found := re.search(pattern, said):
            filters["price"] = value.format(*found.groups())
    if found := re.search(r"(?:at least|mindestens) (\d+) kg", said):
        filters["load"] = {"min": int(found[1])}
    if found := re.search(rf"(no |keine )?({BRANDS})", said):
        filters["brand"] = f"!{found[2]}" if found[1] else found[2]
    return filters


def filters_in(messages: list[dict[str, str]], broken: bool, late: bool) -> dict[str, Any]:
    said = [message["content"] for message in messages if message["role"] == "user"]
    return {} if late and len(said) == 1 else extract(" ".join(said).lower(), broken)


def completion(filters: dict[str, Any]) -> dict[str, Any]:
    """A reply in OpenAI's layout that calls the search tool."""
    function = {"name": "search", "arguments": json.dumps(filters | {"limit": 5})}
    message = {"role": "assistant", "tool_calls": [{"id": "call-1", "type": "function", "function": function}]}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}


def answer(request: dict[str, Any], filters: dict[str, Any]) -> dict[str, Any]:
    """The default reply for each task."""
    if request["task"] == "recommend":
        return {"items": request["mentioned"]}
    if request["task"] == "respond":
        return {"text": "Is anything else important?"}
    return {"filters": filters}


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    broken, late, delay = False, False, 0.0


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # the headers and the body go out together

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.server.delay)
        filters = filters_in(request["messages"], self.server.broken, self.server.late)
        is_chat = self.path.endswith("/chat/completions")
        reply = json.dumps(completion(filters) if is_chat else answer(request, filters)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments: Any) -> None:
        """Say nothing about each request."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=8077)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds to wait before each reply")
    parser.add_argument("--broken", action="store_true")
    parser.add_argument("--late", action="store_true")
    options = parser.parse_args()
    with Server(("127.0.0.1", options.port), Handler) as server:
        server.broken, server.late, server.delay = options.broken, options.late, options.delay
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
