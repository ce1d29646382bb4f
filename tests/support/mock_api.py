"""Run a command against a mock Messages API, in a network namespace that has only loopback.

`real_cli` starts this file as a script inside the namespace, so it imports only the standard
library. Usage: mock_api.py EXCHANGE COMMAND... It reads EXCHANGE/calls.json and writes
EXCHANGE/requests.json.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

REPLY = "Noted by the mock model."
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


class MockModel(HTTPServer):
    """Gives the scripted answers, one for each request, and then `REPLY`."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), MessagesEndpoint)
        self.calls = list(calls)
        self.requests = []

    def answer(self, request):
        """The blocks of the reply: each is a text, or a tool and its input."""
        self.requests.append(request)
        # The CLI's side requests, such as the one for a title, offer no tools.
        call = (self.calls.pop(0) if self.calls and request.get("tools") else None) or REPLY
        return blocks_of(call)


def blocks_of(answer):
    return [answer] if isinstance(answer, str) or isinstance(answer[-1], dict) else answer


def events_of(block):
    """What opens a block, and its content."""
    if isinstance(block, str):
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
    name, arguments = block
    opening = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
    return opening, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


class MessagesEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if urlsplit(self.path).path != "/v1/messages":
            self.send_error(404)
            return
        request = json.loads(body)
        blocks = self.server.answer(request)
        stop_reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "type": "message",
            "id": f"msg_{uuid.uuid4().hex}",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": usage,
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.emit("message_start", message=message)
        for index, (opening, content) in enumerate(map(events_of, blocks)):
            self.emit("content_block_start", index=index, content_block=opening)
            self.emit("content_block_delta", index=index, delta=content)
            self.emit("content_block_stop", index=index)
        self.emit("message_delta", delta={"stop_reason": stop_reason}, usage=usage)
        self.emit("message_stop")

    def emit(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )

    def log_message(self, *_):
        """Stderr is left to the CLI."""


def raise_loopback():
    import fcntl  # Windows has none, and the tests import this module on every system.

    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"the network namespace is not private: it has {interfaces}")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH", b"lo", IFF_UP).ljust(40, b"\0"))


def main(exchange, *command):
    raise_loopback()
    model = MockModel(json.loads(Path(exchange, "calls.json").read_bytes()))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{model.server_port}"
    status = subprocess.call(command, env={**os.environ, "ANTHROPIC_BASE_URL": address})
    Path(exchange, "requests.json").write_text(json.dumps(model.requests))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
