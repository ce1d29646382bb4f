"""The exported page: as it is parsed, and in a real browser."""

import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.ccs.export.export_support import fill_with_markup, markup_for

TAGS = "html head meta title style body header main section footer h1 h2 time div p a pre code "
TAGS += "span details summary b"
ATTRIBUTES = "charset http-equiv content name dir class href title rel"
POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy"[^>]*>')


def test_markdown_is_rendered_and_calls_are_folded(talk, page):
    talk.user("Hi")
    talk.claude("**Bold** [docs](https://example.com/a)\n\n7. item\n\n```python\nreturn 1\n```")
    talk.use("Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"})

    found = page("--tools")

    for part in ("<strong>Bold", '<li value="7">', '"k">return', '"removed">-old', '"added">+new'):
        assert part in found.source
    assert [link["href"] for link in found.all("a")] == ["https://example.com/a"]
    assert found.all("details") == [{}] and "2026-01-02 03:04 UTC" in found.text


def test_no_text_is_lost_in_rendering(talk, page):
    kept = ["List<String> <!-- aside -->", "[a.py](src/a.py)", "[x]: https://example.com/unused"]
    kept += ["&lt; C:\\me\\.claude __init__", "**huge** " + "word " * 30_000 + "end"]
    for text in (*kept, "| a |\n|---|\n| one | surplus |", "> " * 30 + "deep", "```a named\n```"):
        talk.user(text)

    text = page().text

    assert [each[:40] for each in (*kept, "surplus", "deep", "a named") if each not in text] == []


def test_markup_in_a_conversation_stays_text(talk, page):
    fill_with_markup(talk, "http://127.0.0.1:9")

    found = page("--tools")

    assert {tag for tag, _ in found.tags} <= set(TAGS.split())
    assert {name for _, attributes in found.tags for name in attributes} <= set(ATTRIBUTES.split())
    assert (len(found.all("style")), len(found.all("meta"))) == (1, 5)
    assert all(link["href"].startswith("http://127.0.0.1:9/") for link in found.all("a"))
    assert found.text.count(markup_for("http://127.0.0.1:9")) > 10
    style = found.source.partition("</style>")[0].partition("<style>")[2]
    assert "url(" not in style and "@import" not in style


class Counter(ThreadingHTTPServer):
    """Counts every connection, even one that asks for nothing."""

    connections = 0

    def verify_request(self, *_):
        self.connections += 1
        return True


class Empty(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Counter(("127.0.0.1", 0), Empty) as counter:
        threading.Thread(target=counter.serve_forever, daemon=True).start()
        yield counter
        counter.shutdown()


def opened(source, folder, server):
    """Whether a script ran, and whether the server was reached, when Chromium opened this."""
    folder.mkdir()
    (file := folder / "page.html").write_text(source, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom "
    flags += "--disable-background-networking --disable-component-update --virtual-time-budget=3000"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    command = ["chromium", *flags.split(), offline, f"--user-data-dir={folder}", file.as_uri()]
    before = server.connections
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "<footer>" in dom
    return "<html data-ran" in dom, server.connections > before


@pytest.mark.slow
def test_a_browser_runs_and_fetches_nothing(talk, page, server, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    address = f"http://127.0.0.1:{server.server_port}"
    fill_with_markup(talk, address)
    exported = page("--tools").source
    unguarded = POLICY.sub("", exported, 1).replace("<details>", "<details open>")
    control = unguarded.replace("<main>", "<main>" + markup_for(address))

    assert opened(exported, tmp_path / "exported", server) == (False, False)
    assert opened(unguarded, tmp_path / "without-the-policy", server) == (False, False)
    assert opened(control, tmp_path / "control", server) == (True, True)
