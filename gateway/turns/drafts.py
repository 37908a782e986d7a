""" "Send my draft": only words that the speaker has been shown whole."""

from dataclasses import dataclass

from msgspec.structs import replace

from gateway.base.errors import Conflict
from gateway.fleet.fleet import Fleet
from gateway.lens import consent
from gateway.lens.cards import Card, Rank, draft_card, draft_id
from gateway.lens.devices import Devices
from gateway.lens.wording import Wording
from gateway.protocol.events import TurnRouted
from gateway.protocol.records import SEND, InView, Outcome, Turn
from gateway.settings.prefix import holds_note
from gateway.turns.ledger import Ledger
from gateway.turns.replies import Replies
from relay import Agent, Relay


@dataclass(kw_only=True, eq=False)
class Drafts:
    ledger: Ledger
    relay: Relay
    fleet: Fleet
    devices: Devices
    wording: Wording
    replies: Replies
    prefix: str

    async def send(self, turn: Turn, name: str | None, in_view: InView) -> None:
        """Leaves the turn queued, or ends it by showing the draft."""
        drafting = [agent for agent in self.fleet.agents() if agent.draft]
        meant = [agent for agent in drafting if agent.name == in_view.agent] or drafting
        if name is None and len(meant) != 1:
            names = ", ".join(agent.name for agent in meant)
            text = f'Drafts are in {names}. Say "send my draft to NAME".'
            await self._say(turn, None, text if meant else "No agent has a draft.")
            return
        agent = await self.relay.look((self.fleet.named(name) if name else meant[0]).pane)
        if not agent.draft:
            await self._say(turn, agent.name, "has no draft")
        elif holds_note(agent.draft, self.prefix):
            text = "its box holds part of a note that was cut off. Clear or send that at the desk"
            card = Card(rank=Rank.ERROR, text=self.wording.line(agent.name, text), agent=agent.name)
            await self.replies.end_with(turn.id, card, Outcome.FAILED)
        else:
            await self._send_if_seen(turn, agent, agent.draft, in_view)

    async def keep(self, turn: Turn, name: str | None) -> None:
        await self._say(turn, name, "your draft stays in its box")

    async def _send_if_seen(self, turn: Turn, agent: Agent, draft: str, in_view: InView) -> None:
        question = draft_id(agent.name, draft)
        try:
            consent.require(in_view, question, consent.needs_for_own_question(agrees=True))
        except Conflict as objection:
            lead = objection.message if isinstance(objection, consent.Unread) else ""
            await self.replies.end_with(turn.id, replace(draft_card(agent.name, draft), lead=lead))
            return
        self.devices.get(turn.device).lens.seen_pages.forget(question)
        routed = TurnRouted(intent=SEND, agent=agent.name, reason="sends the draft in its box")
        await self.ledger.record(turn.id, routed, pane=agent.pane, payload=draft, payload_is_draft=True)

    async def _say(self, turn: Turn, name: str | None, text: str) -> None:
        card = Card(rank=Rank.DONE, text=self.wording.line(name, text), agent=name)
        await self.replies.end_with(turn.id, card)
