"""Transcripts with tool traffic, made-up secrets, and a reader of exported pages."""

import json
from html.parser import HTMLParser
from pathlib import Path

from ccs.demo.made_up import made_up_id

TALK = made_up_id("talk")
# Put together here, so that no scanner takes them for real ones.
KEY = "sk-" + "ant-api03-" + "aB3x" * 12
TOKEN = "gh" + "p_" + "Zy7w" * 9


class Talk:
    """The session "talk". Each record follows the last one, unless `after` names another."""

    def __init__(self, machine):
        self.directory = machine.project("shop")
        self.path = Path(machine.write(machine.transcript_path("talk", self.directory), b""))
        self.last, self._count = None, 0

    def add(self, kind, content, after=None, reply=None, **extra):
        self._count += 1
        message = {"role": kind, "content": content}
        if kind == "assistant":
            message["id"] = reply or f"msg_{self._count}"
        record = {"parentUuid": after or self.last, "type": kind, "message": message}
        self.last = made_up_id(f"record {self._count}")
        record |= {"uuid": self.last, "cwd": self.directory, "sessionId": TALK, **extra}
        self.append(json.dumps(record | {"timestamp": "2026-01-02T03:04:05Z"}).encode() + b"\n")
        return self.last

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def user(self, content, **options):
        return self.add("user", content, **options)

    def claude(self, text, **options):
        return self.add("assistant", [{"type": "text", "text": text}], **options)

    def call(self, name, given, **options):
        block = {"type": "tool_use", "id": f"use {self._count + 1}", "name": name, "input": given}
        return self.add("assistant", [block], **options), block["id"]

    def answer(self, call, content, **block):
        block |= {"type": "tool_result", "tool_use_id": call[1], "content": content}
        return self.add("user", [block], after=call[0])

    def use(self, name, given, result="ok", **block):
        return self.answer(self.call(name, given), result, **block)


class Page(HTMLParser):
    """An exported page: its `tags` with their attributes, and its `text`."""

    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.text = Path(path).read_text(encoding="utf-8"), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def markup_for(address):
    """HTML that would run a script, or fetch from `address`."""
    ran = "document.documentElement.dataset.ran=1"
    return (
        f"<script>{ran}</script><img src='{address}/img' onerror='{ran}'>"
        f"<link rel='stylesheet' href='{address}/link'><iframe src='{address}/frame'></iframe>"
        f"<style>@import '{address}/import';</style><svg onload='{ran}'></svg>"
    )


def fill_with_markup(talk, address):
    """Puts that, and its like in Markdown, in every place whose text reaches a page."""
    raw = "\"'></title></style></code></pre></summary>" + markup_for(address)
    markdown = (
        f"![picture]({address}/picture) [link]({address}/a '\"><img src={address}/title>') "
        f'[odd]({address}/"onfocus=alert`1`autofocus=") <{address}/auto> '
        "[run](javascript:alert(1)) [run](JaVa&#83;cript:alert(1)) [data](data:text/html,x) "
        f"<meta http-equiv='refresh' content='0;{address}/refresh'>"
    )
    talk.user(raw, cwd="/code/<img src=x onerror=alert(1)>")
    talk.claude(f"{markdown}\n\n{raw}\n\n```{raw}\n{raw}\n```\n\n```html\n{raw}\n```\n\n    {raw}")
    talk.claude(f"| a |\n|---|\n| {raw} | shown as typed |")
    talk.use(raw, {"description": raw, raw: raw}, raw)
    talk.use("Bash", {"command": raw}, [{"type": raw}], is_error=True)
    talk.use("Edit", {"file_path": raw, "old_string": raw, "new_string": raw * 2})
    talk.use("Agent", {"prompt": markdown + raw}, markdown + raw)
    talk.append(json.dumps({"type": "custom-title", "customTitle": raw}).encode() + b"\n")
