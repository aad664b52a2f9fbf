"""A package index on this machine's loopback, with wheels that the test makes."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel(version):
    files = {
        "rates.py": f"VERSION = '{version}'\n",
        f"rates-{version}.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: rates\nVersion: {version}\n"
        ),
        f"rates-{version}.dist-info/WHEEL": (
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        ),
        f"rates-{version}.dist-info/RECORD": "",
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


def broken_source(version):
    """A source distribution whose build backend does not exist."""
    manifest = (
        f"[project]\nname = 'rates'\nversion = '{version}'\n"
        "[build-system]\nrequires = []\nbuild-backend = 'absent'\n"
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"rates-{version}/pyproject.toml", manifest)
    return data.getvalue()


class _IndexHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith(".whl"):
            self._reply("application/zip", wheel(self.path.split("-")[1]))
            return
        if self.path.endswith(".zip"):
            self._reply("application/zip", broken_source(self.path[:-4].split("-")[1]))
            return
        files = [
            {"filename": name, "url": f"/{name}", "hashes": {}}
            | ({"upload-time": f"{day}T00:00:00Z"} if day else {})
            | {"requires-python": self.server.requires_python}
            for version, day in self.server.releases.items()
            for name in [f"rates-{version}{self.server.file_ending}"]
        ]
        page = {"meta": {"api-version": "1.1"}, "name": "rates", "files": files}
        self._reply("application/vnd.pypi.simple.v1+json", json.dumps(page).encode())

    do_HEAD = do_GET  # noqa: N815 - the server's own name

    def _reply(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class PackageIndex(ThreadingHTTPServer):
    """Serves the package `rates`. `releases` has each version's upload day, or None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _IndexHandler)
        self.releases = {"1.0": "2025-06-01"}
        self.requires_python = ">=3"
        self.file_ending = "-py3-none-any.whl"
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
