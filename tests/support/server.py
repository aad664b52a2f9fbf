"""A scripted Messages server on loopback. Its replies test the harness, never a model."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-ant-made-up-key-0123456789"
TOKEN = "sk-ant-oat-made-up-token-0123456789"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def turn(self):
        """How many replies this conversation has had."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])


@dataclass
class Reply:
    blocks: list = field(default_factory=list)
    status: int = 200
    headers: dict = field(default_factory=dict)
    error: dict | None = None
    stop_reason: str | None = None
    cut: bool = False
    """Drop the stream after its first event."""
    gate: threading.Event | None = None
    """Wait for this after the first event."""


def say(text, **options):
    return Reply([{"type": "text", "text": text}], **options)


def use(tool, /, **arguments):
    return Reply([{"type": "tool_use", "name": tool, "input": arguments}])


def fail(status, kind="api_error", message="scripted failure", **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Reply(status=status, error={"type": kind, "message": message}, headers=headers)


def rate_limit(seconds):
    return fail(429, "rate_limit_error", "scripted limit", retry_after=seconds)


def steps(*replies):
    """A script that gives each conversation these replies in turn, and then ends it."""
    return lambda request: replies[request.turn] if request.turn < len(replies) else say("Done.")


class ScriptedServer(ThreadingHTTPServer):
    """Set `script` to a function from a Request to a Reply. `requests` keeps what arrived."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = steps()
        self.requests = []
        self.ids = itertools.count()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}
        self.subscription_env = {"ANTHROPIC_BASE_URL": self.url, "CLAUDE_CODE_OAUTH_TOKEN": TOKEN}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        try:
            if "count_tokens" in self.path:
                return self._json(Reply(), {"input_tokens": INPUT_TOKENS})
            self.server.requests.append(request)
            reply = self.server.script(request)
            if reply.error:
                return self._json(reply, {"type": "error", "error": reply.error})
            message = self._message(request, reply)
            return (
                self._stream(reply, message) if body.get("stream") else self._json(reply, message)
            )
        except ConnectionError:
            return None

    def _message(self, request, reply):
        number = next(self.server.ids)
        blocks = [
            {**block, "id": f"toolu_{number}_{index}"} if block["type"] == "tool_use" else block
            for index, block in enumerate(reply.blocks)
        ]
        uses_tool = any(block["type"] == "tool_use" for block in blocks)
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": blocks,
            "stop_reason": reply.stop_reason or ("tool_use" if uses_tool else "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }

    def _head(self, reply, **headers):
        self.send_response(reply.status)
        for name, value in {**reply.headers, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def _json(self, reply, value):
        data = json.dumps(value).encode()
        self._head(reply, content_type="application/json", content_length=str(len(data)))
        self.wfile.write(data[: len(data) // 2] if reply.cut else data)

    def _event(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )

    def _stream(self, reply, message):
        self._head(reply, content_type="text/event-stream")
        usage = {**message["usage"], "output_tokens": 1}
        self._event(
            "message_start", message={**message, "content": [], "stop_reason": None, "usage": usage}
        )
        if reply.cut or (reply.gate and not reply.gate.wait(120)):
            return
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            self._event("content_block_start", index=index, content_block={**block, **empty})
            self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        delta = {"stop_reason": message["stop_reason"]}
        self._event("message_delta", delta=delta, usage=message["usage"])
        self._event("message_stop")
