""" "Send my draft": only words that the speaker has been shown whole."""

from msgspec.structs import replace

from gateway.base.errors import Conflict
from gateway.lens import consent
from gateway.lens.cards import Card, Rank, draft_card, draft_id
from gateway.protocol.events import TurnRouted
from gateway.protocol.records import SEND, InView, Outcome, Turn
from gateway.settings.prefix import holds_note
from gateway.turns.parts import Parts
from relay import Agent


class Drafts:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def send(self, turn: Turn, name: str | None, in_view: InView) -> None:
        """Leaves the turn queued, or ends it by showing the draft."""
        parts = self._parts
        drafting = [agent for agent in parts.fleet.agents() if agent.draft]
        meant = [agent for agent in drafting if agent.name == in_view.agent] or drafting
        if name is None and len(meant) != 1:
            names = ", ".join(agent.name for agent in meant)
            text = f'Drafts are in {names}. Say "send my draft to NAME".'
            await self._say(turn, None, text if meant else "No agent has a draft.")
            return
        agent = await parts.relay.look((parts.fleet.named(name) if name else meant[0]).pane)
        if not agent.draft:
            await self._say(turn, agent.name, "has no draft")
        elif holds_note(agent.draft, parts.settings.prefix):
            text = "its box holds part of a note that was cut off. Clear or send that at the desk"
            card = Card(rank=Rank.ERROR, text=parts.wording.line(agent.name, text), agent=agent.name)
            await parts.end_with(turn.id, card, Outcome.FAILED)
        else:
            await self._send_if_seen(turn, agent, agent.draft, in_view)

    async def keep(self, turn: Turn, name: str | None) -> None:
        await self._say(turn, name, "your draft stays in its box")

    async def _send_if_seen(self, turn: Turn, agent: Agent, draft: str, in_view: InView) -> None:
        parts, question = self._parts, draft_id(agent.name, draft)
        try:
            consent.require(in_view, question, consent.needs_for_own_question(agrees=True))
        except Conflict as objection:
            lead = objection.message if isinstance(objection, consent.Unread) else ""
            await parts.end_with(turn.id, replace(draft_card(agent.name, draft), lead=lead))
            return
        parts.devices.get(turn.device).lens.seen_pages.forget(question)
        routed = TurnRouted(intent=SEND, agent=agent.name, reason="sends the draft in its box")
        await parts.ledger.record(turn.id, routed, pane=agent.pane, payload=draft, payload_is_draft=True)

    async def _say(self, turn: Turn, name: str | None, text: str) -> None:
        card = Card(rank=Rank.DONE, text=self._parts.wording.line(name, text), agent=name)
        await self._parts.end_with(turn.id, card)
