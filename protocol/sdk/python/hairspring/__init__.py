# SPDX-License-Identifier: Apache-2.0
"""Assertions and choices for a program that Hairspring tests.

    hairspring.always(balance >= 0, "solvent", "the account is never overdrawn", balance)
    if hairspring.buggify("disk full"):
        raise OSError(errno.ENOSPC, "injected")

An assertion takes an id, a message, and up to four values to show with a failure. Outside Hairspring
nothing here has any effect. Every function is thread-safe.
"""

from __future__ import annotations

import atexit
import enum
import os
import sys
from _thread import get_ident
from typing import Literal

from ._choices import buggify, choose
from ._wire import IS_ON as _IS_ON
from ._wire import cut as _cut
from ._wire import encodable as _encodable
from ._wire import fields as _fields
from ._wire import send as _send

__all__ = [
    "Kind",
    "always",
    "always_or_unreachable",
    "buggify",
    "choose",
    "declare",
    "event",
    "operation",
    "reachable",
    "ready",
    "report",
    "sometimes",
    "unreachable",
    "work",
]


class Kind(enum.Enum):
    """The kinds of assertion, for declare."""

    ALWAYS = "always"
    ALWAYS_OR_UNREACHABLE = "always_or_unreachable"
    SOMETIMES = "sometimes"
    REACHABLE = "reachable"
    UNREACHABLE = "unreachable"


def declare(kind: Kind, id: str, msg: str = "") -> None:
    """Makes an assertion known, so that it can be reported if it is never reached."""
    if _IS_ON:
        _send("declare", id=id, type=Kind(kind).value, msg=msg or None, loc=_place(1))


def always(condition: object, id: str, msg: str = "", *values: object) -> None:
    """Fails the trial if the condition is false. It should be reached in some trial."""
    if _IS_ON:
        _evaluate((id, "always", bool(condition)), msg, values)


def always_or_unreachable(condition: object, id: str, msg: str = "", *values: object) -> None:
    """Fails the trial if the condition is false. It need not be reached."""
    if _IS_ON:
        _evaluate((id, "always_or_unreachable", bool(condition)), msg, values)


def sometimes(condition: object, id: str, msg: str = "", *values: object) -> None:
    """The condition should be true at least once in some trial."""
    if _IS_ON:
        _evaluate((id, "sometimes", bool(condition)), msg, values)


def reachable(id: str, msg: str = "", *values: object) -> None:
    """This should be reached in some trial."""
    if _IS_ON:
        _evaluate((id, "reachable", True), msg, values)


def unreachable(id: str, msg: str = "", *values: object) -> None:
    """Fails the trial."""
    if _IS_ON:
        _evaluate((id, "unreachable", False), msg, values)


def work(count: int = 1) -> None:
    """Counts units of useful work."""
    if _IS_ON:
        _count(None, count)


def event(name: str, data: object = None) -> None:
    """Adds a step to a failure's trace. Data that JSON cannot hold is given as its repr."""
    if _IS_ON:
        _send("event", name=name, data=_encodable(data))


def operation(
    process: int,
    stage: Literal["invoke", "ok", "fail", "info"],
    function: str,
    key: object = None,
    value: object = None,
) -> None:
    """Records a client's operation: "invoke" before it starts, and another stage after it ends."""
    if _IS_ON:
        _send("op", process=process, type=stage, f=function, key=_encodable(key), value=_encodable(value))


def ready() -> None:
    """Says that set-up is over."""
    if _IS_ON:
        _send("ready")


def report() -> None:
    """Sends the counts so far. A normal exit does it; os._exit does not. No verdict depends on it."""
    totals: dict[_Result | None, int] = {}
    for slot in list(_unsent):
        totals[slot[1]] = totals.get(slot[1], 0) + _unsent.pop(slot, 0)
    for result, count in totals.items():
        if count > 0 and result:
            _send("assert", id=result[0], type=result[1], ok=result[2], count=count if count > 1 else None)
        elif count > 0:
            _send("work", ops=count)


_Result = tuple[str, str, bool]  # id, type, ok
_VALUES_MAX = 4

_seen: set[_Result] = set()

# By thread, so as to need no lock, which would order threads that the program leaves unordered.
# The result is None for work.
_unsent: dict[tuple[int, _Result | None], int] = {}


def _count(result: _Result | None, count: int) -> None:
    slot = (get_ident(), result)
    _unsent[slot] = _unsent.pop(slot, 0) + count


def _place(frames_up: int) -> dict[str, object]:
    frame = sys._getframe(frames_up + 1)
    return _fields(file=frame.f_code.co_filename, line=frame.f_lineno, func=frame.f_code.co_name)


def _show(values: tuple[object, ...]) -> dict[str, object]:
    numbers = [value for value in values if isinstance(value, int)]
    if len(numbers) < len(values):
        return {"details": [_brief(value) for value in values]}
    # A value out of range would have the line refused, and the failure with it.
    return {"vals": [max(-(2**63), min(int(number), 2**63 - 1)) for number in numbers] or None}


def _brief(value: object) -> object:
    """A line that is too long or too deep would be refused too."""
    return value if isinstance(value, int) and abs(value) < 2**63 else _cut("msg", repr(value))


def _evaluate(result: _Result, msg: str, values: tuple[object, ...]) -> None:
    if result in _seen:
        _count(result, 1)
        return
    id, kind, ok = result
    _send("assert", id=id, type=kind, ok=ok, msg=msg or None, loc=_place(2), **_show(values[:_VALUES_MAX]))
    # Only now, or another thread could fail unheard and exit while this one is preempted.
    _seen.add(result)


if _IS_ON:
    atexit.register(report)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_unsent.clear)
