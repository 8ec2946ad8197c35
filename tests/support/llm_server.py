"""A scripted server on loopback that speaks both providers' APIs. Its replies are fixtures."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATHS = {
    "/v1/chat/completions": "openai",
    "/v1/messages": "anthropic",
    "/v1/responses": "responses",
}
INPUT_TOKENS, OUTPUT_TOKENS = 400, 100


@dataclass
class Say:
    """A reply. `tokens=None` leaves the usage out; `usage` adds to it."""

    text: str | None
    finish: str = "stop"
    tokens: tuple[int, int] | None = (INPUT_TOKENS, OUTPUT_TOKENS)
    usage: dict = field(default_factory=dict)
    refusal: str | None = None

    def body(self, api, model):
        if api == "openai":
            message = {"role": "assistant", "content": self.text, "refusal": self.refusal}
            body = {"choices": [{"index": 0, "message": message, "finish_reason": self.finish}]}
            names = "prompt_tokens", "completion_tokens"
        elif api == "responses":
            part = {"type": "output_text", "text": self.text}
            if self.refusal:
                part = {"type": "refusal", "refusal": self.refusal}
            thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]}
            body = {
                "status": "completed",
                "output": [thought, {"type": "message", "content": [part]}],
            }
            if self.finish == "length":
                body |= {
                    "status": "incomplete",
                    "incomplete_details": {"reason": "max_output_tokens"},
                }
            names = "input_tokens", "output_tokens"
        else:
            reason = {"stop": "end_turn", "length": "max_tokens"}.get(self.finish, self.finish)
            content = [{"type": "text", "text": self.text}] if self.text else []
            body = {"type": "message", "content": content, "stop_reason": reason}
            names = "input_tokens", "output_tokens"
        usage = self.tokens and dict(zip(names, self.tokens, strict=True)) | self.usage
        return body | {"id": "scripted", "model": f"{model}-served", "usage": usage}


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": code, "code": code}}
    return Raw(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


DROP, STALL, TRICKLE = object(), object(), object()


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body.get("input") or self.body["messages"][0]["content"]


class LlmServer:
    """Takes one step a request, and repeats the last.

    A step is text, a `Say`, a `Raw`, DROP, STALL, TRICKLE, or a function from the request to one.
    """

    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests = []
        self.closing = threading.Event()
        self._arrived = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def llm(self, name="gpt-4o-mini", provider="openai"):
        return f"{provider}:{name}@{self.url}{'/v1' if provider == 'openai' else ''}"

    def wait_for(self, requests, timeout=120):
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.requests) >= requests, timeout)

    def step_for(self, request):
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
            if request.path not in PATHS:
                return Raw(404, {"detail": "Not Found"})
            step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        step = step(request) if callable(step) else step
        return Say(step) if isinstance(step, str) else step

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        step = script.step_for(Request(self.path, headers, body))
        if isinstance(step, Say):
            step = Raw(200, step.body(PATHS[self.path], body["model"]))
        with contextlib.suppress(ConnectionError):
            if step is STALL:
                script.closing.wait()
            elif step is TRICKLE:
                self._head(200, {"Content-Length": 10**6})
                while not script.closing.wait(0.02):
                    self.wfile.write(b" ")
            elif step is not DROP:
                is_text = isinstance(step.body, str)
                data = (step.body if is_text else json.dumps(step.body)).encode()
                kind = "text/html" if is_text else "application/json"
                sent = {"Content-Type": kind, "Content-Length": len(data), **step.headers}
                self._head(step.status, sent)
                self.wfile.write(data)

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
