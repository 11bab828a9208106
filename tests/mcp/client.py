# SPDX-License-Identifier: Apache-2.0
"""As client.cjs, with the official Python SDK."""

import asyncio
import contextlib
import importlib
import json
import sys

import mcp
from mcp.client.streamable_http import streamable_http_client

given = json.loads(sys.argv[1])
old = given["sdk"] == 1


@contextlib.asynccontextmanager
async def connect():
    httpx = importlib.import_module("httpx" if old else "httpx2")
    async with httpx.AsyncClient(
        headers={"Authorization": f"Bearer {given.get('token')}"}, timeout=60
    ) as http:
        if "url" in given:
            transport = streamable_http_client(given["url"], http_client=http)
        else:
            transport = mcp.stdio_client(mcp.StdioServerParameters(**given))
        if old:
            async with transport as streams, mcp.ClientSession(*streams[:2]) as client:
                yield client, (await client.initialize()).protocolVersion
        else:
            async with mcp.Client(transport, mode="auto" if given["stateless"] else "legacy") as client:
                yield client, client.protocol_version


async def abandon_a_run(client, seen):
    heard = asyncio.Event()

    async def on_progress(progress, total, message):
        seen["progress"] = message
        heard.set()

    calling = asyncio.create_task(
        client.call_tool("start_run", given["endless"], progress_callback=on_progress)
    )
    await heard.wait()
    calling.cancel()
    await asyncio.wait([calling])


async def main():
    async with connect() as (client, revision):

        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).model_dump(by_alias=True)["structuredContent"]

        seen = {"revision": revision, "tools": [tool.name for tool in (await client.list_tools()).tools]}
        seen["targets"] = await call("list_targets")
        (record,) = (await call("start_run", target="bank", seed=1, wait=True))["failures"]
        seen["failure"] = await call("get_failure", failure_id=record["id"])
        seen["replay"] = await call("replay_bundle", bundle_hash=record["bundle_hash"])
        seen["refusal"] = await call("get_run", run_id="run_0000000000000000")
        resource = await client.read_resource(f"hairspring://bundles/{record['bundle_hash']}")
        seen["bundle"] = resource.contents[0].text

        await abandon_a_run(client, seen)
        latest = (await call("list_runs"))["runs"][0]["id"]
        if old:  # it does not tell the server of a call that was given up
            await call("cancel_run", run_id=latest)
        seen["abandoned"] = await call("get_run", run_id=latest, wait_secs=30)
    print(json.dumps(seen))


asyncio.run(main())
