"""Tools that reach the wearer, or another agent."""

import asyncio
import time

from gateway.base.errors import BadInput, Conflict
from gateway.fleet.fleet import Fleet
from gateway.journal.journal import Journal
from gateway.mcp.allowance import Allowance
from gateway.mcp.tools import Context, Tools, caller, turn_of
from gateway.protocol.events import TurnExcerpt
from gateway.settings.tables import UpdateSettings
from gateway.turns.ledger import Ledger
from gateway.turns.machine import IllegalStep
from gateway.turns.mail import Mail
from gateway.updates.announcer import Announcer
from gateway.updates.progress import MAX_EXCERPT_CHARS
from relay import BadText, check_text

MAX_MESSAGE_CHARS = 4000
MAX_SOURCE_CHARS = 100
CONFIRM_SECONDS = 5


def register(
    tools: Tools,
    *,
    fleet: Fleet,
    ledger: Ledger,
    journal: Journal,
    announcer: Announcer,
    mail: Mail,
    settings: UpdateSettings,
    hud_chars: int,
) -> None:
    lines, letters = Allowance("messages", 10, 60), Allowance("messages to agents", 6, 600)
    budgeting = asyncio.Lock()

    @tools.add(destructive=False)
    async def send_message(ctx: Context, text: str) -> str:
        """Put one short line on the user's display, now. For news that should not wait for your reply."""
        agent = caller(ctx)
        _check(text, MAX_MESSAGE_CHARS)
        _check_unmuted(fleet, announcer, agent)
        lines.spend(agent, time.monotonic())
        announcer.notice(text, agent)
        return f"Sent. The display shows at most {hud_chars} characters of ASCII."

    @tools.add(destructive=False)
    async def show_text(ctx: Context, text: str, source: str = "show_text", first_line: int = 1) -> str:
        """Show the user an exact excerpt, such as an error or a diff, while you work on their voice note.

        `source` names where it is from, such as a file, and `first_line` is its first line's number there.
        """
        agent = caller(ctx)
        _check(text, MAX_EXCERPT_CHARS)
        _check(source, MAX_SOURCE_CHARS)
        if not 0 < first_line < 10**9:
            raise BadInput("bad_request", "not shown: first_line counts from 1")
        _check_unmuted(fleet, announcer, agent)
        last_line = first_line + len(text.rstrip("\n").split("\n")) - 1
        excerpt = TurnExcerpt(
            text=text,
            source=" ".join(source.split()),
            first_line=first_line,
            last_line=last_line,
            truncated=False,
        )
        async with budgeting:
            await _show(ledger, journal, settings, agent, excerpt)
        return "Shown."

    @tools.add(destructive=False)
    async def message_agent(ctx: Context, agent: str, text: str) -> str:
        """Leave a message for another agent. It arrives, marked as from you, once that agent is idle."""
        sender = caller(ctx)
        _check(text, MAX_MESSAGE_CHARS)
        recipient = fleet.named(agent)
        if recipient.name.casefold() == sender.casefold():
            raise BadInput("bad_request", "not sent: that agent is you")
        letters.spend(sender, time.monotonic())
        await mail.leave(sender, recipient, text)
        return f"Left for {recipient.name} ({recipient.state.value} now). No reply comes back by itself."


async def _show(
    ledger: Ledger, journal: Journal, settings: UpdateSettings, agent: str, excerpt: TurnExcerpt
) -> None:
    turn = turn_of(ledger, agent)
    no_turn = Conflict("no_turn", "not shown: you are not working on a voice note; use send_message")
    if not settings.excerpts:
        raise Conflict("excerpts_off", "not shown: the user has turned excerpts off")
    if turn is None:
        raise no_turn
    await ledger.until(turn.id, lambda turn: turn.delivered, CONFIRM_SECONDS)
    events = await journal.use(lambda store: store.events_of(turn.id))
    room = settings.excerpt_budget_chars - sum(len(e.text) for e in events if isinstance(e, TurnExcerpt))
    if len(excerpt.text) > room:
        raise Conflict("over_budget", f"not shown: this turn has room for {max(room, 0)} more characters")
    try:
        await ledger.record(turn.id, excerpt)
    except IllegalStep:
        raise no_turn from None


def _check(text: str, limit: int) -> None:
    if len(text) > limit:
        raise BadInput("text_too_long", f"refused: {len(text):,} characters is over the limit of {limit:,}")
    try:
        check_text(text)
    except BadText as error:
        raise BadInput(error.code, "refused: the text is empty, or holds control characters") from error


def _check_unmuted(fleet: Fleet, announcer: Announcer, agent: str) -> None:
    name = next((name for name in fleet.names() if name.casefold() == agent.casefold()), agent)
    if announcer.policy.is_muted(name, time.monotonic()):
        raise Conflict("muted", "not shown: the user has muted you for now; put it in your reply")
