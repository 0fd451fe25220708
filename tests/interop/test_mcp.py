"""`tenter mcp` with the official Python client."""

import asyncio

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

NOTE = "Refunds over 100 euros need a second approval in the admin panel."


def test_the_client_calls_each_tool(user):
    async def converse():
        server = StdioServerParameters(
            command=str(user.program), args=["mcp"], env=user.env, cwd=user.project
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
                return result.content[0].text

            await client.initialize()
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"recall", "show", "remember", "forget"}

            await call("remember", text=NOTE)
            user.settle()
            [note] = user.memories()
            short_id, question = note["id"][:8], "Who has to approve a large refund?"
            assert short_id in await call("recall", query=question)
            assert NOTE in await call("show", id=short_id)
            await call("forget", id=short_id)
            assert NOTE not in await call("recall", query=question)
            assert NOTE in user.tenter("show", short_id), "an agent's forget only hides"

    asyncio.run(converse())
