import gzip
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from priorline.errors import UserError
from priorline.store import downloads
from priorline.store.downloads import download

TABLE = b"x,y\n" + b"1,2\n" * 50_000
PACKED = gzip.compress(TABLE)
SHA256 = hashlib.sha256(TABLE).hexdigest()
ANSWERS = {
    "/table.csv": (200, {}, TABLE),
    "/moved": (302, {"Location": "/table.csv"}, b""),
    "/latest": (302, {"Location": "/table.csv.gz"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/encoded.csv": (200, {"Content-Encoding": "gzip"}, PACKED),
    "/table.csv.gz": (200, {"Content-Encoding": "gzip"}, PACKED),
    "/short.csv": (200, {"Content-Length": len(TABLE)}, TABLE[:1000]),
    "/changed.csv": (200, {}, TABLE + b"3,4\n"),
    "/huge.csv": (200, {"Content-Length": 10**12}, b""),
    "/page": (200, {}, b"\n<!DOCTYPE html><html></html>"),
    "/busy": (503, {}, b""),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = ANSWERS.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "content"),
    [("/table.csv", TABLE), ("/moved", TABLE), ("/encoded.csv", TABLE), ("/table.csv.gz", PACKED), ("/latest", PACKED)],
    ids=["plain", "redirected", "encoded", "stored compressed", "redirected to compressed"],
)
def test_the_file_arrives_whole_with_progress(site, tmp_path, capsys, path, content):
    target = tmp_path / "downloads" / "table"
    download(site + path, hashlib.sha256(content).hexdigest().upper(), target)
    assert target.read_bytes() == content
    assert list(target.parent.iterdir()) == [target]
    assert "Downloading" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/absent.csv", "404 Not Found. Check the address"),
        ("/busy", "503 .* Try again later"),
        ("/short.csv", "cut short"),
        ("/changed.csv", f"has the sha256 {hashlib.sha256(ANSWERS['/changed.csv'][2]).hexdigest()}, not {SHA256}"),
        ("/huge.csv", "larger than 2 GB"),
        ("/page", "a web page"),
        ("/loop", "redirects without end"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(site, tmp_path, path, message):
    with pytest.raises(UserError, match=message):
        download(site + path, SHA256, tmp_path / "table.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_server_that_does_not_answer(tmp_path, monkeypatch, listening):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        with pytest.raises(UserError, match="Check the network"):
            download(f"http://127.0.0.1:{ours.getsockname()[1]}/table.csv", SHA256, tmp_path / "table.csv")


def test_secrets_in_the_address_stay_out_of_the_message(site, tmp_path):
    with pytest.raises(UserError, match=f"{site}/absent.csv: ") as failure:
        download(site.replace("//", "//me:secret@") + "/absent.csv?token=secret", SHA256, tmp_path / "table.csv")
    assert "secret" not in str(failure.value)
