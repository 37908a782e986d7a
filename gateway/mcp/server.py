"""The MCP server and its tools."""

from collections.abc import Callable
from importlib.metadata import version

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

from gateway.mcp.tools import Tools

INSTRUCTIONS = (
    "Your user may be away from the desk, reading a small display on smart glasses. "
    "Your final reply reaches them by itself; these tools are for everything else."
)


def create_server(*tool_sets: Callable[[Tools], None]) -> MCPServer:
    server = MCPServer("murmux", version=version("murmux"), instructions=INSTRUCTIONS, log_level=None)
    for register in tool_sets:
        register(Tools(server))
    # Agents on other hosts reach the gateway by names that it cannot know. A rebound page has no token.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(stateless_http=True, json_response=True, transport_security=any_host)
    return server
