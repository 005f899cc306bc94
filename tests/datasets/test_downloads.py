"""Downloads, against a server on loopback."""

import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crsbench.datasets import InputError
from crsbench.datasets.builtin.downloads import Source, fetch, pinned

pytestmark = pytest.mark.usefixtures("empty_cache")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            content = served.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + served.shortfall))
            self.end_headers()
            self.wfile.write(content)

    def offer(name, content, **options):
        served.files[f"/{name}"] = content
        return {name: Source(url=f"http://127.0.0.1:{served.server_port}/{name}", sha256=sha256(content), **options)}

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked, served.shortfall, served.offer = {}, [], 0, offer
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def archive(server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as opened:
        opened.writestr("train", "official")
    return server.offer("all.zip", packed.getvalue(), members={"train": ""}, known={sha256(b"copy"): "a copy"})


def put(tmp_path, name, content):
    (tmp_path / "toy").mkdir(exist_ok=True)
    (tmp_path / "toy" / name).write_bytes(content)


def test_a_file_is_downloaded_once(server):
    sources = server.offer("a.json", b"[1]")
    for _ in range(2):
        files, notes = fetch("toy", sources, None)
        assert (files["a.json"].content, notes) == (b"[1]", ())
    assert server.asked == ["/a.json"]


def test_members_come_from_the_archive(archive):
    files, notes = fetch("toy", archive, None)
    assert (files["train"].content, notes) == (b"official", ())


@pytest.mark.parametrize(("content", "shortfall", "cause"), [(b"[2]", 0, "checksum"), (b"[1]", 9, "Error")])
def test_a_wrong_or_cut_download_is_not_kept(server, empty_cache, content, shortfall, cause):
    sources = server.offer("a.json", b"[1]")
    server.files["/a.json"], server.shortfall = content, shortfall
    with pytest.raises(InputError, match=cause):
        fetch("toy", sources, None)
    assert not any((empty_cache / "data" / "toy").iterdir())


def test_offline_the_error_names_each_file_its_address_and_its_place(tmp_path):
    put(tmp_path, "here", b"")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        base = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        sources = {name: Source(url=f"{base}/{name}", sha256="0" * 64) for name in ("one", "here", "two")}
        with pytest.raises(InputError) as raised:
            fetch("toy", sources, tmp_path)
    for name in ("one", "two"):
        assert f"{base}/{name}" in str(raised.value)
        assert str(tmp_path / "toy" / name) in str(raised.value)
    assert f"{base}/here" not in str(raised.value)


def test_a_changed_local_file_is_used_and_noted(server, tmp_path):
    put(tmp_path, "a.json", b"[9]")
    files, (note,) = fetch("toy", server.offer("a.json", b"[1]"), tmp_path)
    assert files["a.json"].content == b"[9]"
    assert "toy/a.json differs from the pinned file" in note
    assert server.asked == []


def test_a_member_without_a_hash_of_its_own_is_checked_against_the_archive(archive, tmp_path):
    def notes(content):
        put(tmp_path, "train", content)
        return " ".join(fetch("toy", archive, tmp_path)[1])

    assert "it is a copy" in notes(b"copy")
    assert "may differ" in notes(b"official")
    fetch("toy", archive, None)
    assert notes(b"official") == ""
    assert "train differs" in notes(b"edited")


@pytest.mark.parametrize("name", ["redial", "inspired"])
def test_addresses_name_a_commit(name):
    for file, source in pinned(name).items():
        assert len(source.url.split("/")[5]) == 40
        assert source.url.endswith(file)


def test_a_download_has_the_permissions_of_any_new_file(server, empty_cache):
    fetch("toy", server.offer("train", b"official"), None)
    (empty_cache / "new").touch()
    assert (empty_cache / "data" / "toy" / "train").stat().st_mode == (empty_cache / "new").stat().st_mode
