"""A server whose one tool has no structured output, so the SDK sends a text block for each row."""

from mcp.server import MCPServer

server = MCPServer("rows")


@server.tool()
def rows(count: int):
    return [{"id": number} for number in range(count)]


server.run()
