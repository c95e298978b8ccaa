"""The loop that answers requests, for agents and tasks alike."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from ._guard import _pin_code
from ._installed import _is_ctlbench, _is_standard
from ._reuse import _fork_plan
from ._settings import _declare
from ._types import UnsupportedError
from ._wire import _CHANGED, _DONE, _FAILED, _HEADER, _UNSUPPORTED, _json

_Handlers = dict[str, Callable[[bytes], Any]]  # each returns its reply, or None if there is none


def _serve(
    description: dict[str, Any],
    settings: Mapping[str, Any] | None,
    new: Callable[[Any, dict[str, Any]], tuple[object, bytes, _Handlers]],
) -> None:
    declared = {key: _declare(key, value) for key, value in (settings or {}).items()}
    requests, replies = _take_standard_streams()
    served: object = None
    handlers: _Handlers = {}

    def send(kind: int, payload: bytes) -> None:
        replies.write(_HEADER.pack(kind, len(payload)) + payload)
        replies.flush()

    def changed(what: str) -> NoReturn:
        # An exception could be caught by the code that imports.
        send(_CHANGED, what.encode(errors="replace"))
        os._exit(1)

    def create(payload: bytes) -> bytes:
        nonlocal served
        request = json.loads(payload)
        values = {key: read(request["settings"][key]) for key, (_, read) in declared.items()}
        served, reply, own = new(request, values)
        handlers.update(own, s=snapshot, r=restore)
        return reply

    def snapshot(_: bytes) -> bytes:
        _method(served, "restore")
        return bytes(_method(served, "snapshot")())

    def restore(payload: bytes) -> bytes:
        _method(served, "restore")(payload)
        return b""

    def unknown(_: bytes) -> bytes:
        raise UnsupportedError("this ctlbench.py is older than the request")

    def pin(payload: bytes) -> bytes:
        code = _pin_code(json.loads(payload), changed)
        handlers["z"] = lambda _: _json(_fork_plan(code))
        return _json(vars(code))

    handlers.update(n=create, h=pin)
    replies.write(b"\nctlbench-pipe 1\n")
    send(_DONE, _json({**description, "settings": [fields for fields, _ in declared.values()], "hashes": True}))
    try:
        while header := requests.read(_HEADER.size):
            code, length = _HEADER.unpack(header)
            try:
                reply = handlers.get(chr(code), unknown)(requests.read(length))
            except UnsupportedError as missing:
                if chr(code) in handlers and chr(code) not in "srfGCvjpwWz":
                    raise
                send(_UNSUPPORTED, str(missing).encode())
            else:
                if reply is not None:
                    send(_DONE, reply)
    except Exception as error:  # noqa: BLE001 - any error ends the run
        frames = error.__traceback__
        while frames and _is_ctlbench(frames.tb_frame.f_code.co_filename):  # the user's own frames come first
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        send(_FAILED, (f"{type(error).__name__}: {error}"[:1000] + _place_in_own_code(error)).encode(errors="replace"))
        sys.exit(1)
    finally:
        getattr(served, "close", lambda: None)()


def _place_in_own_code(error: Exception) -> str:
    """Only the end of a child's output is kept, and a long traceback through a library would lose this line."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if os.path.isfile(path := frame.filename) and not (_is_ctlbench(path) or _is_standard(path) or "-packages" in path):
            return f" (at {os.path.basename(path)}, line {frame.lineno})"
    return ""


def _take_standard_streams() -> tuple[Any, Any]:
    """Keep standard input and output for the protocol, so that no print, even from C, can disturb it."""
    if os.isatty(0):
        sys.exit("This program is for ctlbench to start: pass 'exec:COMMAND' to its --agent or --env.")
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    faulthandler.enable(2)
    if "SLURM_JOB_ID" in os.environ:
        # Slurm signals every process of a job. ctlbench first takes a snapshot, and then ends this one.
        usual = signal.signal(signal.SIGTERM, lambda *_: None)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, usual))
    return requests, replies


def _need(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as missing:
        if missing.name != package:
            raise
        sys.exit(f"{sys.executable} lacks the package {package}: install it, or name another Python in the command or in CTLBENCH_PYTHON.")


def _method(owner: object, name: str) -> Any:
    if not hasattr(owner, name):
        raise UnsupportedError(f"{type(owner).__name__} has no method {name}")
    return getattr(owner, name)


def _summary(make: object) -> str:
    return (make.__doc__ or "").strip().partition("\n")[0]
