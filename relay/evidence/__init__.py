"""Parsers for what agents write to disk. The formats are undocumented, so anything odd reads as nothing."""

from collections.abc import Callable

from relay.evidence.claude import ClaudeStatus, parse_claude_line, parse_claude_status
from relay.evidence.codex import parse_codex_line
from relay.evidence.entries import Entry, EntryKind

LineParser = Callable[[bytes | str], Entry | None]

__all__ = [
    "ClaudeStatus",
    "Entry",
    "EntryKind",
    "LineParser",
    "parse_claude_line",
    "parse_claude_status",
    "parse_codex_line",
]
