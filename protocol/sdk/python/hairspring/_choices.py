# SPDX-License-Identifier: Apache-2.0
"""Choices: asked of the engine where it answers, and otherwise drawn from the trial's seed."""

from __future__ import annotations

import itertools
import os
import re

from . import _wire

_WORD = 2**64
_PERMILLE_DEFAULT = 250


def _parse_seed(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,64}", text) and int(text) < _WORD else None


_seed = _parse_seed(os.environ.get("HAIRSPRING_SEED", ""))
_draws = itertools.count(1)


def _mix(z: int) -> int:
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % _WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB % _WORD
    return z ^ z >> 31


def _hash(id: str) -> int:
    value = 0xCBF29CE484222325
    for byte in _wire.cut("id", id).encode():
        value = (value ^ byte) * 0x100000001B3 % _WORD
    return value


def _draw(site_seed: int) -> int:
    return _mix(((site_seed ^ os.getpid() << 32) + next(_draws) * 0x9E3779B97F4A7C15) % _WORD)


def choose(n: int, id: str = "choose", *, key: int | None = None, msg: str = "") -> int:
    """A number below n, which the search steers.

    Make 0 the plainest case: it is the default, and shrinking moves towards it. A key, such as a
    message's number, keeps the choice with its subject when shrinking removes earlier ones. msg says
    what a reply other than the default means.
    """
    if not _wire.IS_ON or n < 2:
        return 0
    if _wire.CHOICES:
        return _wire.ask("choose", n, id=id, n=n, key=key, msg=msg or None)
    return 0 if _seed is None else _draw(_seed ^ _hash(id)) % n


def buggify(id: str, permille: int | None = None, *, key: int | None = None, msg: str = "") -> bool:
    """Whether to inject this fault now. The default is False.

    permille is how often it happens in a trial that enables it. key and msg are as for choose.
    """
    if not _wire.IS_ON:
        return False
    if _wire.CHOICES:
        return _wire.ask("buggify", 2, id=id, permille=permille, key=key, msg=msg or None) == 1
    if _seed is None:
        return False
    site_seed = _seed ^ _hash(id)
    is_due = _draw(site_seed) % 1000 < (_PERMILLE_DEFAULT if permille is None else permille)
    return is_due and _mix(site_seed) % 2 == 1
