# SPDX-License-Identifier: Apache-2.0
"""Version 2 of the guest event protocol: its lines, and where they go."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re

_TEXT_BYTES = {"id": 256, "name": 256, "f": 256, "msg": 512, "file": 256, "func": 128}
_REPLY_BYTES = 32
# Above the numbers that a program is likely to reuse after closing all its descriptors.
_CHANNEL_FD_MIN = 500
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\.")
_LONG_FORMS = {r"\b": r"\u0008", r"\t": r"\u0009", r"\n": r"\u000a", r"\f": r"\u000c", r"\r": r"\u000d"}
_PATH = os.environ.get("HAIRSPRING_CHANNEL", "")


def _open() -> int:
    return os.open(_PATH, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)


def _connect() -> int | None:
    if not _PATH or os.environ.get("HAIRSPRING_EVENTS") == "off":
        return None
    try:
        fd = _open()
    except OSError:
        return None
    with contextlib.suppress(ImportError, OSError):
        import fcntl

        low, fd = fd, fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _CHANNEL_FD_MIN)
        os.close(low)
    return fd


_channel = _connect()
IS_ON = _channel is not None
CHOICES = os.environ.get("HAIRSPRING_CHOICES", "")


def _encode(text: str) -> bytes:
    return _SURROGATE.sub("\ufffd", text).encode()


def cut(name: str, text: object) -> str:
    """As much of the text as the field has room for."""
    return _encode(str(text))[: _TEXT_BYTES[name]].decode(errors="ignore")


def fields(**given: object) -> dict[str, object]:
    """Leaves out what is None, and cuts text."""
    return {
        name: cut(name, value) if name in _TEXT_BYTES else value
        for name, value in given.items()
        if value is not None
    }


def encodable(value: object) -> object:
    """The value, or its repr if JSON cannot hold it: a NaN, a cycle, a key that is not text."""
    try:
        json.dumps(value, allow_nan=False, default=repr)
    except (TypeError, ValueError):
        return repr(value)
    return value


def _line(kind: str, given: dict[str, object]) -> bytes:
    event = {"v": 2, "kind": kind, **fields(**given)}
    text = json.dumps(event, ensure_ascii=False, separators=(",", ":"), default=repr)
    text = _ESCAPE.sub(lambda escape: _LONG_FORMS.get(escape[0], escape[0]), text)
    return _encode(f"HAIRSPRING_EVENT {text}\n")


def _write(channel: int, line: bytes) -> None:
    try:
        os.write(channel, line)
    except OSError as error:
        if error.errno == errno.EBADF:  # the program has closed it
            with open(_open(), "wb", buffering=0) as again:
                again.write(line)


def send(kind: str, **given: object) -> None:
    if _channel is not None:
        with contextlib.suppress(OSError):
            _write(_channel, _line(kind, given))


def ask(kind: str, bound: int, **given: object) -> int:
    """Sends a request. Any reply but a number below the bound gives 0."""
    request = _line(kind, given)
    try:
        fd = os.open(CHOICES, os.O_RDWR)
        try:
            os.write(fd, request)
            number = int(os.read(fd, _REPLY_BYTES))
        finally:
            os.close(fd)
    except (OSError, ValueError):
        return 0
    return number if 0 <= number < bound else 0
