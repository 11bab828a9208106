# SPDX-License-Identifier: Apache-2.0
"""A task reads blocks in a worker thread, each under a time limit, until it is cancelled."""

import asyncio
import os
import sys


async def read_blocks(cancelled: asyncio.Event) -> None:
    while not cancelled.is_set():
        await asyncio.wait_for(asyncio.to_thread(os.urandom, 16), timeout=60)
    sys.exit("HAIRSPRING_VIOLATION: the task carried on after it was cancelled")


async def main() -> None:
    cancelled = asyncio.Event()
    reader = asyncio.create_task(read_blocks(cancelled))
    await asyncio.to_thread(os.listdir, ".")
    reader.cancel()
    cancelled.set()
    await asyncio.wait([reader])


asyncio.run(main())
