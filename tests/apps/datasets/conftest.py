"""A registry of the tests' own, and a server on loopback that plays its public source."""

import gzip
import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from bnp_apps.datasets import registry


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.requests.append(self.path)
        if self.path not in site.served:
            return self.send_error(404)
        content = site.served[self.path]
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if self.path[-1] == "/" else "text/plain")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content[: site.truncate_at])

    def log_message(self, *_):
        pass


class Site:
    def __init__(self, directory):
        self.directory, self.served, self.requests, self.truncate_at = directory, {}, [], None

    def register(self, name, content, source=None, **entry):
        """An entry for `content`, whose original is under `source`."""
        fields = {"sha256": compute_sha256(content), "size": len(content), **entry}
        data_set = {"files": {name: fields}}
        if source:
            data_set["sources"], fields["from"] = [source], list(source["originals"])
        (self.directory / f"{name.replace('/', '_')}.yaml").write_text(yaml.safe_dump(data_set))
        registry.load_registry.cache_clear()

    def publish(self, name, content, original=None, path=None, pinned=True, **entry):
        """Register `content`, serve its original, and return the address of that."""
        original, path = content if original is None else original, path or name
        originals = {path: compute_sha256(original) if pinned else None}
        source = {"github": "owner/project", "commit": "abc", "originals": originals}
        self.register(name, content, source, **entry)
        is_archive = path == registry.WHOLE_REPOSITORY
        address = "/owner/project/" + ("archive/abc.tar.gz" if is_archive else f"raw/abc/{path}")
        self.served[address] = original
        return address

    def copy_to_data_directory(self, name, content):
        """Put a copy in BNP_DATA."""
        path = self.directory.parent / "held" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
        return path


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    for directory in ("sets", "held"):
        (tmp_path / directory).mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.site = Site(tmp_path / "sets")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    environment = {
        "BNP_GITHUB": address,
        "BNP_DATA": tmp_path / "held",
        "PIP_INDEX_URL": f"{address}/simple",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_CACHE_DIR": 1,
        "no_proxy": "*",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    # Only the downloads move: compiled code stays where it is.
    patch = (
        "from pathlib import Path\n"
        "from bnp_apps.datasets import download, obtain, registry\n"
        f"registry._SETS = Path({str(tmp_path / 'sets')!r})\n"
        "download.get_cache_directory = obtain.get_cache_directory = "
        f"lambda: Path({str(tmp_path / 'cache')!r})\n"
    )
    (tmp_path / "sets/sitecustomize.py").write_text(patch)  # for the processes that a test starts
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "sets"), prepend=os.pathsep)
    monkeypatch.setattr(registry, "_SETS", tmp_path / "sets")
    for module in ("download", "obtain"):
        monkeypatch.setattr(
            f"bnp_apps.datasets.{module}.get_cache_directory", lambda: tmp_path / "cache"
        )
    registry.load_registry.cache_clear()
    yield server.site
    server.shutdown()
    server.server_close()
    registry.load_registry.cache_clear()
