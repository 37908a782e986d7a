"""The MCP server and its tools."""

from importlib.metadata import version

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

from gateway.mcp import desktop_tools, memory_tools, message_tools
from gateway.mcp.tools import Tools
from gateway.service import Gateway

TOOL_SETS = (
    message_tools,
    memory_tools,
    desktop_tools,
)
INSTRUCTIONS = (
    "Your user may be away from the desk, reading a small display on smart glasses. "
    "Your final reply reaches them by itself; these tools are for everything else."
)


def create_server(gateway: Gateway) -> MCPServer:
    server = MCPServer("murmux", version=version("murmux"), instructions=INSTRUCTIONS, log_level=None)
    for tool_set in TOOL_SETS:
        tool_set.register(Tools(server), gateway)
    # Agents on other hosts reach the gateway by names that it cannot know. A rebound page has no token.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(stateless_http=True, json_response=True, transport_security=any_host)
    return server
