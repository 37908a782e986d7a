"""What an utterance asks for, and of which agent. Everything here is pure."""

from gateway.routing.grammar import compile_grammar
from gateway.routing.intent import Command, Context, Intent, Kind, OpenPrompt
from gateway.routing.router import route, starts_with_address
from gateway.routing.times import next_time_of_day

__all__ = [
    "Command",
    "Context",
    "Intent",
    "Kind",
    "OpenPrompt",
    "compile_grammar",
    "next_time_of_day",
    "route",
    "starts_with_address",
]
