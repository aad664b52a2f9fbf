"""An engine that is going down, played by a small server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmark.errors import Paused
from benchmark.sandbox.docker import DockerBackend, engine


class Answers(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = b"OK" if self.path.endswith("_ping") else b'{"ApiVersion": "1.41"}'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_an_engine_that_answers_only_on_old_connections_is_away(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Answers)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(engine, "RESTART_GRACE_SEC", 0)
    backend = DockerBackend("workspace", print)
    backend.check()
    server.shutdown()
    server.socket.close()
    assert backend.api.ping()
    with pytest.raises(Paused, match="engine went away"):
        backend.check()
    backend.close()
