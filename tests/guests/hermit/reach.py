# SPDX-License-Identifier: Apache-2.0
"""Evaluates each argument, and prints those that raised no OSError."""

import ctypes
import os
import socket
import sys

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_USER, NEW_MOUNT, NEW_CGROUP = 0x10000000, 0x20000, 0x2000000
REMOUNT_WRITABLE = 0x20 | 0x1000


def call(name, *args):
    if getattr(LIBC, name)(*args) < 0:
        raise OSError(ctypes.get_errno(), name)


def connect(family, address):
    socket.socket(family).connect(address)


def send_from_pair(path):
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", path)


def make_writable(folder):
    call("mount", None, os.fsencode(folder), None, REMOUNT_WRITABLE, None)


for attempt in sys.argv[1:]:
    try:
        eval(attempt)
        print(attempt)
    except OSError:
        pass
