"""Calls twice with the official Python client, whose user says yes and then no:
approver.py MODE TOOL ARGUMENTS (URL | COMMAND...)"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult, Implementation


async def main(mode, name, given, command, *args):
    child = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    questions = []

    async def ask(context, params):
        questions.append(params.message)
        if len(questions) == 1:
            return ElicitResult(action="accept", content={"approve": True})
        return ElicitResult(action="decline")

    server = command if command.startswith("http") else child
    info = Implementation(name="editor", version="1")
    async with Client(server, mode=mode, elicitation_callback=ask, client_info=info) as client:
        results = [await client.call_tool(name, json.loads(given)) for _ in range(2)]
    results = [it.model_dump(mode="json", by_alias=True, exclude_none=True) for it in results]
    print(json.dumps({"results": results, "questions": questions}))


asyncio.run(main(*sys.argv[1:]))
