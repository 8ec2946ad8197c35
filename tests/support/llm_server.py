"""A scripted server on loopback that speaks both providers' APIs. Its replies are fixtures."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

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

    def events(self, api, request):
        """The reply as the API streams it, with the text in three pieces."""
        body, text = self.body(api, request["model"]), self.text or ""
        pieces = [text[:20], text[20:50], text[50:]]
        if api == "responses":
            deltas = [{"type": "response.output_text.delta", "delta": each} for each in pieces]
            return [*deltas, {"type": f"response.{body['status']}", "response": body}]
        if api == "anthropic":
            first = body["usage"] and body["usage"] | {"output_tokens": 1}
            last = body["usage"] and body["usage"] | {"input_tokens": None}
            deltas = [{"type": "thinking_delta", "thinking": "Hm."}]
            deltas += [{"type": "text_delta", "text": each} for each in pieces]
            end = {"stop_reason": body["stop_reason"]}
            return [
                {"type": "message_start", "message": {"model": body["model"], "usage": first}},
                *({"type": "content_block_delta", "delta": delta} for delta in deltas),
                {"type": "message_delta", "delta": end, "usage": last},
                {"type": "message_stop"},
            ]
        choices = [{"delta": {"content": each}} for each in pieces]
        choices += [{"delta": {"refusal": self.refusal}, "finish_reason": self.finish}]
        events = [{"model": body["model"], "choices": [each], "usage": None} for each in choices]
        if request.get("stream_options", {}).get("include_usage"):
            events.append({"choices": [], "usage": body["usage"]})
        return [*events, "[DONE]"]


@dataclass
class Stream:
    """Server-sent events, with a `pause` before each. Bytes are sent as they are."""

    events: list
    pause: float = 0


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
    def api(self):
        ends = (api for end, api in PATHS.items() if urlsplit(self.path).path.endswith(end[3:]))
        return next(ends)

    @property
    def reply_limit(self):
        names = "max_completion_tokens", "max_tokens", "max_output_tokens"
        return next(filter(None, map(self.body.get, names)))

    def events(self, text, **options):
        return Say(text, **options).events(self.api, self.body)

    @property
    def prompt(self):
        return self.body.get("input") or self.body["messages"][0]["content"]


class LlmServer:
    """Takes one step a request, and repeats the last.

    A step is text, a `Say`, a `Raw`, a `Stream`, DROP, STALL, TRICKLE, or a function from the
    request to one. Text and a `Say` are streamed if the request asks for that and `streams` holds.
    """

    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests = []
        self.streams, self.paths = True, set(PATHS)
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
            if request.path not in self.paths:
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
        request = Request(self.path, headers, body)
        step = script.step_for(request)
        if isinstance(step, Say) and script.streams and body.get("stream"):
            step = Stream(step.events(request.api, body))
        elif isinstance(step, Say):
            step = Raw(200, step.body(request.api, body["model"]))
        with contextlib.suppress(ConnectionError):
            if step is STALL:
                script.closing.wait()
            elif step is TRICKLE:
                self._head(200, {"Content-Length": 10**6})
                while not script.closing.wait(0.02):
                    self.wfile.write(b" ")
            elif isinstance(step, Stream):
                self._stream(step)
            elif step is not DROP:
                is_text = isinstance(step.body, str)
                data = (step.body if is_text else json.dumps(step.body)).encode()
                kind = "text/html" if is_text else "application/json"
                sent = {"Content-Type": kind, "Content-Length": len(data), **step.headers}
                self._head(step.status, sent)
                self.wfile.write(data)

    def _stream(self, stream):
        self._head(200, {"Content-Type": "text/event-stream"})
        for event in stream.events:
            time.sleep(stream.pause)
            if event is STALL:
                self.server.script.closing.wait()
            elif isinstance(event, bytes):
                self.wfile.write(event)
            else:
                name = f"event: {event['type']}\r\n" if "type" in event else ""
                data = event if isinstance(event, str) else json.dumps(event)
                self.wfile.write(f"{name}data: {data}\r\n\r\n".encode())

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
