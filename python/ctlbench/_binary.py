"""The ctlbench binary, as a child that lends its tasks and controllers."""

from __future__ import annotations

import csv
import json
import os
import shutil
import subprocess
import weakref
from pathlib import Path
from typing import Any

from ._wire import _DONE, _HEADER, _json

_SERVE_GREETING = b"ctlbench-serve 2\n"


def _find_binary() -> str:
    found = os.environ.get("CTLBENCH") or _binary_of_wheel() or shutil.which("ctlbench")
    if not found:
        raise FileNotFoundError("the ctlbench binary is not on PATH: install its wheel, or set CTLBENCH to its path")
    return found


def _binary_of_wheel() -> str | None:
    """The installer moves the binary among the environment's commands, and notes where in RECORD."""
    site = Path(__file__).parent.parent
    for record in site.glob("ctlbench-*.dist-info/RECORD") if __package__ else ():
        for path, *_ in filter(None, csv.reader(record.read_text("utf-8").splitlines())):
            name = Path(path).name
            if name in ("ctlbench", "ctlbench.exe"):
                # After pip install --target, RECORD names a place that pip has moved it from.
                return next((str(place) for place in (site / "bin" / name, site / path) if place.is_file()), None)
    return None


def _end_child(process: subprocess.Popen[bytes], owner: int) -> None:
    assert process.stdin and process.stdout
    process.stdin.close()
    process.stdout.close()
    if os.getpid() == owner:
        try:
            process.wait(0.1)
        except subprocess.TimeoutExpired:  # it is busy, or a forked process still holds its input open
            process.kill()
            process.wait()


class _Binary:
    """A running `ctlbench serve`. It ends with this object."""

    def __init__(self, stderr: int | None = None) -> None:
        path = _find_binary()
        # A session of its own keeps Ctrl-C, which a notebook survives, from ending the child.
        process = subprocess.Popen(
            [path, "serve"], bufsize=1 << 16, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True
        )
        assert process.stdin and process.stdout
        self._requests, self._replies, self._owner = process.stdin, process.stdout, os.getpid()
        self.close = weakref.finalize(self, _end_child, process, self._owner)
        if self._replies.readline() != _SERVE_GREETING:
            self.close()
            raise RuntimeError(f"{path} is not of the same release as this module")

    @property
    def usable(self) -> bool:
        """A forked process must start a child of its own."""
        return self.close.alive and os.getpid() == self._owner

    def call(self, kind: str, payload: bytes = b"") -> bytes:
        if not self.usable:
            raise RuntimeError("this environment or controller was closed, interrupted, or made by another process")
        try:
            self._requests.write(_HEADER.pack(ord(kind), len(payload)) + payload)
            self._requests.flush()
            header = self._replies.read(_HEADER.size)
            status, length = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
            reply = self._replies.read(length)
            if len(header) + len(reply) < _HEADER.size + length:
                raise RuntimeError("the ctlbench binary ended before it answered")
        except BaseException:
            self.close()  # or the next call would take this one's reply
            raise
        if status != _DONE:
            raise ValueError(reply.decode(errors="replace"))
        return reply

    def ask(self, kind: str, request: Any) -> Any:
        return json.loads(self.call(kind, _json(request)))
