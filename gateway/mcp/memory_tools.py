"""Tools for the memories that an agent can see: its own, and the shared ones."""

import time
from typing import Any

import msgspec

from gateway.base.errors import BadInput, Forbidden
from gateway.mcp.allowance import Allowance
from gateway.mcp.tools import Context, Tools, caller, turn_of
from gateway.memories.service import MemoryService
from gateway.turns.ledger import Ledger
from gateway.updates.announcer import Announcer
from memory import SHARED, Memory, Source

MAX_RESULTS = 20


def register(tools: Tools, *, memories: MemoryService, ledger: Ledger, announcer: Announcer) -> None:
    changes = Allowance("changes to memory", 120, 60)
    if not memories.settings.enabled:
        return

    def author(agent: str) -> Source:
        changes.spend(agent, time.monotonic())
        turn = turn_of(ledger, agent)
        # A window may be called "owner", but its memories are still an agent's.
        name = f"agent {agent}" if agent.casefold() == Source().name else agent
        return Source(name=name, turn=turn.id if turn else None)

    async def changeable(memory_id: str, agent: str) -> Memory:
        async with memories.use() as store:
            memory = await store.get(memory_id, within=agent)
        if memory.pinned:
            raise Forbidden("pinned", "the user pinned that memory, so only they can change it")
        return memory

    @tools.add(destructive=False)
    async def memory_save(ctx: Context, text: str, scope: str = SHARED) -> dict[str, Any]:
        """Save one lasting fact, in a sentence that stands alone. It follows voice notes that it bears on.

        `scope` is "shared", for every agent, or "private", for you alone. The result lists `neighbours`:
        if one of them contradicts this fact, correct or forget it.
        """
        agent = caller(ctx)
        if scope.casefold() not in (SHARED, "private", agent.casefold()):
            raise BadInput("bad_scope", 'not saved: scope is "shared" or "private"')
        async with memories.use() as store:
            saved = await store.save(text, SHARED if scope.casefold() == SHARED else agent, author(agent))
        await memories.changed(saved.id)
        return _plain(saved)

    @tools.add(read_only=True)
    async def memory_search(ctx: Context, query: str, limit: int = 5) -> dict[str, Any]:
        """Search your own and the shared memories. The nearest come first; a score under 0.3 means little."""
        async with memories.use() as store:
            found = await store.search(query, caller(ctx), limit=min(max(limit, 1), MAX_RESULTS))
        return {"memories": [_plain(match) for match in found]}

    @tools.add(destructive=False)
    async def memory_update(ctx: Context, id: str, text: str, revision: int | None = None) -> dict[str, Any]:
        """Correct a memory; its history keeps the old text. Give `revision` to refuse if it changed since."""
        agent = caller(ctx)
        await changeable(id, agent)
        async with memories.use() as store:
            memory = await store.update(id, text=text, revision=revision, source=author(agent), within=agent)
        await memories.changed(memory.id)
        return _plain(memory)

    @tools.add(destructive=True)
    async def memory_forget(ctx: Context, id: str) -> str:
        """Delete a memory and its history, for good."""
        agent = caller(ctx)
        memory = await changeable(id, agent)
        own = memory.source.name == author(agent).name
        await memories.delete(id, revision=memory.revision, within=agent)
        if not own:
            announcer.notice(f"deleted a memory that {memory.source.name} saved", agent)
        return "Forgotten."


def _plain(memory: Memory) -> dict[str, Any]:
    return dict(msgspec.to_builtins(memory))
