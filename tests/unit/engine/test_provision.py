import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import rattler

from priorline.engine import provision
from priorline.engine.provision import first_damaged
from priorline.errors import UserError
from priorline.plan.toolchain import Toolchain, own_toolchain
from priorline.runtime.step import MachineFault

TOOL = {"name": "tool", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch", "depends": []}


def package():
    paths = {"paths_version": 1, "paths": [{"_path": "bin/tool", "path_type": "hardlink"}]}
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:bz2") as archive:
        for name, content in {"info/index.json": TOOL, "info/paths.json": paths, "bin/tool": 42}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text := json.dumps(content).encode())
            archive.addfile(entry, io.BytesIO(text))
    return file.getvalue()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The user's mirror of conda-forge, with one package. It never answers for the endings that are listed."""
    files = {"/noarch/tool-1-0.tar.bz2": package()}
    files["/noarch/repodata.json"] = json.dumps({"packages": {"tool-1-0.tar.bz2": TOOL}}).encode()
    silent, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.endswith(tuple(silent)):
                over.wait()
                return
            content = files.get(self.path, b'{"packages": {}}' if self.path.endswith("/repodata.json") else b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        do_HEAD = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    (tmp_path / "rattler").mkdir()
    (tmp_path / "rattler/config.toml").write_text(
        f'[mirrors]\n"{rattler.Channel("conda-forge").base_url}" = ["http://127.0.0.1:{server.server_port}/"]\n'
    )
    for name in ("HOME", "XDG_CONFIG_HOME", "PRIORLINE_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    assert rattler.Config.load_from_default_locations("pixi").mirrors
    assert Toolchain(("tool",)).prefix.is_relative_to(tmp_path)
    yield silent
    over.set()
    server.shutdown()
    server.server_close()


def test_the_toolchain_comes_from_the_users_mirror(mirror):
    provision.provision(toolchain := Toolchain(("tool",)))
    assert (toolchain.prefix / "bin/tool").read_text() == "42"


@pytest.mark.parametrize("ending", ["", ".tar.bz2"])
def test_an_install_that_stalls_ends(mirror, monkeypatch, ending):
    mirror.append(ending)
    monkeypatch.setattr(provision, "STALL", 0.5)
    with pytest.raises(MachineFault, match="nothing arrived"):
        provision.provision(toolchain := Toolchain(("tool",)))
    assert not provision.receipt(toolchain).exists()


def test_an_old_cmdstan_is_refused(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/stanc").touch()
    (tmp_path / "makefile").write_text("all:\nCMDSTAN_VERSION := 2.37.0\n")
    assert own_toolchain(tmp_path).own
    (tmp_path / "makefile").write_text("all:\nCMDSTAN_VERSION := 2.9.0\n")
    with pytest.raises(UserError, match=r"CMDSTAN is set to .* 2\.9\.0, and priorline needs 2\.37"):
        own_toolchain(tmp_path)


def test_changed_and_missing_files_of_the_toolchain_are_found(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "bin").mkdir()
    tool, record = tmp_path / "bin/make", tmp_path / "conda-meta/make.json"
    files = [
        {"_path": name, "path_type": "hardlink", "sha256": "0", "sha256_in_prefix": hashlib.sha256(b"x").hexdigest()}
        for name in ("bin/make", "lib/gcc/linux/14/specs")  # The second is removed on purpose.
    ]
    record.write_text(json.dumps({"paths_data": {"paths": files}}))
    assert first_damaged(tmp_path) == tool
    tool.write_bytes(b"x")
    assert first_damaged(tmp_path) is None
    tool.write_bytes(b"y")
    assert first_damaged(tmp_path) == tool
    record.write_text("{")
    assert first_damaged(tmp_path) == record
