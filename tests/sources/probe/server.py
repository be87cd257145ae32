"""A loopback server that speaks OpenAI's and Anthropic's APIs, and misbehaves on request."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

GIVE, KEEP = '{"action": "give"}', '{"action": "keep"}'


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


class Exchange(BaseHTTPRequestHandler):
    """A server's `behave` is called with one of these, and calls one of its ways of answering."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.asked = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.monotonic())
        with self.server.lock:
            self.earlier = sum(request.prompt == self.asked.prompt for request in self.server.requests)
            self.number = len(self.server.requests)
            self.server.requests.append(self.asked)
        self.server.behave(self)

    def raw(self, status, content, headers=(), missing=0):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("content-length", len(content) + missing)
        self.end_headers()
        self.wfile.write(content)
        self.close_connection = bool(missing)

    def say(self, text, model=None, cut=False, usage=(50, 10)):
        body = {"model": model or self.asked.body["model"]}
        if self.path.endswith("/messages"):
            thought = {"type": "thinking", "thinking": f"{GIVE} or {KEEP}?", "signature": ""}
            body["content"] = [thought, {"type": "text", "text": text}] if text else []
            body["stop_reason"] = "max_tokens" if cut else "end_turn"
            body["usage"] = {"input_tokens": usage[0], "output_tokens": usage[1]}
        else:
            body["choices"] = [{"message": {"content": text or None}, "finish_reason": "length" if cut else "stop"}]
            body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        self.raw(200, json.dumps(body).encode())

    def fail(self, status, wait=None, headers=(), **error):
        waiting = {} if wait is None else {"retry-after": str(wait)}
        self.raw(status, json.dumps({"type": "error", "error": error}).encode(), {**waiting, **dict(headers)})

    def drop(self):
        self.close_connection = True

    def hang(self):
        self.server.released.wait(30)
        self.drop()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests = []
        self.lock, self.released = threading.Lock(), threading.Event()
        self.behave = lambda exchange: exchange.say(GIVE)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def block(self, provider="openai", **more):
        url = f"http://127.0.0.1:{self.server_port}{'/v1' if provider == 'openai' else ''}"
        return {"provider": provider, "name": "tiny", "base_url": url, "max_tokens": 20, **more}

    def handle_error(self, *_):
        """Clients hang up on purpose here."""

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()
