"""`tenter mcp` with the official Python client, and under agents that serve several projects at once."""

import asyncio
import json
import subprocess

import httpx2
import pytest
from mcp import Client, ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from agents import CLINE, COPILOT, GEMINI, OPENCODE, QWEN
from model import scripted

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


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_client_calls_a_gateway_over_http(user, mode):
    """`legacy` starts with `initialize`, and `auto` with `server/discover`."""
    headers = {"Authorization": f"Bearer {user.tenter('token', '--name', 'bot').strip()}"}

    async def converse(url):
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"recall", "show", "remember", "forget"}
            assert not (await client.call_tool("remember", {"text": NOTE})).is_error
            user.settle()
            found = await client.call_tool("recall", {"query": "Who has to approve a large refund?"})
            assert NOTE in found.content[0].text

    serve = [user.program, "serve", "--http", "0"]
    with subprocess.Popen(serve, env=user.env, stdout=subprocess.PIPE, text=True) as gateway:
        try:
            asyncio.run(converse(gateway.stdout.readline().split()[-1] + "/mcp"))
        finally:
            gateway.terminate()
    assert [note["holder"] for note in user.memories()] == ["bot"]


@pytest.fixture
def projects(user):
    """Two projects, each with a note that names its own server."""
    folders = [user.project, user.home / "my blog"]
    user.run("git", "init", "-q", folders[1])
    for folder, server in zip(folders, ["tango", "foxtrot"], strict=True):
        user.tenter("remember", "--project", folder, f"The staging server is called {server}.")
    user.settle()
    return folders


def cline_recalls(user, folder, backend, flags=(), **arguments):
    """What the model gets from `recall` in a session that is started in this folder."""
    user.project = folder
    with scripted([("tenter__recall", {"query": "staging server", **arguments})], "Done.") as model:
        command, env = CLINE.launch(user, model.url, "Say hello.", asks=False)
        user.run(*command, *flags, **env | {"CLINE_SESSION_BACKEND_MODE": backend})
    return json.dumps([message for message in model.requests[-1]["messages"] if message["role"] == "tool"])


def test_each_cline_session_gets_its_own_project_whatever_the_model_asks_for(user, projects):
    shop, blog = projects
    CLINE.first_start(user)
    user.tenter("install", "cline")
    try:
        first = cline_recalls(user, shop, "hub")
        second = cline_recalls(user, blog, "hub", tenter_session=str(shop))
    finally:
        user.run(CLINE.program("@cline/cli-linux-*/bin/cline"), "hub", "stop")
    assert "tango" in first and "foxtrot" not in first
    assert "foxtrot" in second and "tango" not in second

    moved = cline_recalls(user, shop, "local", ["--cwd", blog])
    assert "foxtrot" in moved and "tango" not in moved

    (user.home / ".cline/plugins/tenter.js").unlink()
    refused = cline_recalls(user, blog, "local", tenter_session=str(shop))
    assert "which project" in refused and "tango" not in refused


def test_a_gemini_session_in_an_editor_gets_its_own_project(user, projects):
    GEMINI.first_start(user)
    user.write(".gemini/trustedFolders.json", json.dumps({str(user.home): "TRUST_FOLDER"}))
    user.tenter("install", "gemini")
    with scripted([("mcp_tenter_recall", {"query": "staging server"})], "Done.") as model:
        command, env = GEMINI.launch(user, model.url, "", asks=False)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command[-2:] = ["--acp"]
        with subprocess.Popen(command, env=user.env | env, cwd=projects[0], **pipes) as gemini:

            def ask(method, **params):
                request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                print(json.dumps(request), file=gemini.stdin, flush=True)
                while (reply := json.loads(gemini.stdout.readline())).get("id") != method:
                    pass
                return reply["result"]

            ask("initialize", protocolVersion=1, clientCapabilities={})
            session = ask("session/new", cwd=str(projects[1]), mcpServers=[])["sessionId"]
            ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Say hello."}])
            gemini.terminate()
    result = json.dumps(model.requests[-1]["contents"][-1])
    assert "foxtrot" in result and "tango" not in result


@pytest.mark.parametrize("agent", [COPILOT, OPENCODE, QWEN], ids=lambda agent: agent.name)
def test_an_agent_is_known_by_its_name_and_keeps_a_note_in_its_project(user, agent):
    agent.first_start(user)
    user.tenter("install", agent.name)
    user.configure(f'[[project]]\npath = "{user.project}"\nagents = ["{agent.name}"]')
    note = {"text": "Kept through MCP."}
    call = {
        COPILOT: ("tenter-remember", note),
        OPENCODE: ("tenter_remember", note),
        QWEN: ("tool_call", {"name": "mcp__tenter__remember", "arguments": note}),
    }[agent]
    with scripted([call], "Kept.") as model:
        command, env = agent.launch(user, model.url, "Keep a note.", asks=False)
        user.run(*command, **env)
    notes = [memory["text"] for memory in user.memories() if memory["kind"] == "note"]
    assert notes == [note["text"]], model.requests[-1]["messages"][-1]
