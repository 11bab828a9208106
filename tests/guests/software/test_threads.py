# SPDX-License-Identifier: Apache-2.0
"""A correct pytest suite that uses threads, asyncio, sockets and other processes."""

import asyncio
import http.server
import multiprocessing
import queue
import sqlite3
import subprocess
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest


@pytest.mark.parametrize("workers", [1, 4])
def test_pool_keeps_the_order(workers):
    with ThreadPoolExecutor(workers) as pool:
        assert list(pool.map(abs, range(0, -20, -1))) == list(range(20))


def test_bounded_queue_loses_nothing():
    items = queue.Queue(2)
    producer = threading.Thread(target=lambda: [items.put(n) for n in range(20)])
    producer.start()
    assert [items.get(timeout=10) for _ in range(20)] == list(range(20))
    producer.join()


def test_barrier_has_one_first():
    barrier = threading.Barrier(3, timeout=10)
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_asyncio_echo():
    async def echo(reader, writer):
        writer.write(await asyncio.to_thread(bytes.upper, await reader.readline()))
        writer.close()

    async def ask():
        async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"hello\n")
            with closing(writer):
                return await asyncio.wait_for(reader.read(), 10)

    assert asyncio.run(ask()) == b"HELLO\n"


def test_http_server_serves_a_file(tmp_path, monkeypatch):
    (tmp_path / "page").write_text("text")
    monkeypatch.chdir(tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request).start()
        with urllib.request.urlopen(f"http://localhost:{server.server_port}/page", timeout=10) as reply:
            assert reply.read() == b"text"


def test_threads_share_a_database(tmp_path):
    def run(statement):
        with closing(sqlite3.connect(tmp_path / "db", timeout=30, isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    run("create table t(n)")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, ["insert into t values (1)"] * 4))
    assert run("select sum(n) from t") == [(4,)]


def test_subprocess():
    assert subprocess.run(["sort"], input=b"b\na\n", capture_output=True, timeout=30).stdout == b"a\nb\n"


def test_process_pool():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(abs, [-1, -2, -3]) == [1, 2, 3]
