"""What a module of tools is written with."""

from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import cleandoc
from typing import ParamSpec, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from gateway.base.errors import GatewayError
from gateway.protocol.records import Turn, TurnState
from gateway.turns.ledger import Ledger

__all__ = ["Context", "Tools", "caller", "turn_of"]

P = ParamSpec("P")
T = TypeVar("T")


class Tools:
    def __init__(self, server: MCPServer) -> None:
        self._server = server

    def add(
        self, *, read_only: bool = False, destructive: bool | None = None, structured: bool | None = None
    ) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Awaitable[T]]]:
        """Offer a function as a tool, described by its docstring. A GatewayError reaches the agent."""

        def offer(function: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
            @wraps(function)
            async def tool(*args: P.args, **kwargs: P.kwargs) -> T:
                try:
                    return await function(*args, **kwargs)
                except GatewayError as error:
                    raise ToolError(error.message) from error

            self._server.add_tool(
                tool,
                description=cleandoc(function.__doc__ or ""),
                annotations=ToolAnnotations(read_only_hint=read_only, destructive_hint=destructive),
                structured_output=structured,
            )
            return function

        return offer


def caller(ctx: Context) -> str:
    """The agent that the request's token was issued for."""
    request = ctx.request_context.request
    assert request is not None
    return str(request.scope["state"]["holder"].name)


def turn_of(ledger: Ledger, agent: str) -> Turn | None:
    """The note that this agent is working on: the oldest that it has been given."""
    turns = (entry.turn for entry in ledger.open.values())
    given = (turn for turn in turns if turn.delivered or turn.state is TurnState.DELIVERING)
    return next((turn for turn in given if (turn.agent or "").casefold() == agent.casefold()), None)
