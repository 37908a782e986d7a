"""Where each agent program keeps its MCP servers, and murmux's entry there. Pure."""

import json
import re
import tomllib
from typing import Any

FILES = {
    "claude": ".mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "opencode": "opencode.json",
}
"""In the agent's project folder, so that each agent has a token of its own."""

_OUR_TABLES = re.compile(r"^\[mcp_servers\.murmux[].].*\n?(?:(?!\s*\[).*\n?)*?(?=^\s*\[|\Z)", re.MULTILINE)


def with_server(kind: str, existing: str, url: str, token: str) -> str:
    """The file with murmux added or replaced. Raises ValueError if it cannot be read."""
    headers = {"Authorization": f"Bearer {token}"}
    if kind == "codex":
        table = f"[mcp_servers.murmux]\nurl = {json.dumps(url)}\n"
        table += f"http_headers = {{ Authorization = {json.dumps(headers['Authorization'])} }}\n"
        merged = f"{_OUR_TABLES.sub('', existing).rstrip()}\n\n{table}".lstrip()
        tomllib.loads(merged)
        return merged
    key, entry = {
        "claude": ("mcpServers", {"type": "http", "url": url}),
        "gemini": ("mcpServers", {"httpUrl": url}),
        "opencode": ("mcp", {"type": "remote", "url": url}),
    }[kind]
    settings: Any = json.loads(existing) if existing.strip() else {}
    if not (isinstance(settings, dict) and isinstance(settings.setdefault(key, {}), dict)):
        raise ValueError(f"it is not an object with an object under {key!r}")
    settings[key]["murmux"] = {**entry, "headers": headers}
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
