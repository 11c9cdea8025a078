"""Calls tools with the official client, and prints what it learnt as JSON.

Its arguments are the mode, the calls as JSON, and then either a URL and a token, or a command.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(mode, calls, *server):
    if server[0].startswith("http"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server[1]}"}, trust_env=False, timeout=60)
        transport = streamable_http_client(server[0], http_client=http)
    else:
        transport = stdio_client(StdioServerParameters(command=server[0], args=list(server[1:]), env=dict(os.environ)))
    async with Client(transport, mode=mode) as client:
        tools = (await client.list_tools()).tools
        results = [await client.call_tool(name, arguments) for name, arguments in json.loads(calls)]
        learnt = {
            "version": client.protocol_version,
            "tools": {tool.name: tool.annotations.read_only_hint for tool in tools},
            "answers": [one.content[0].text if one.is_error else one.structured_content for one in results],
        }
    print(json.dumps(learnt))


asyncio.run(main(*sys.argv[1:]))
