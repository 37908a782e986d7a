"""Passes the journal's news to each configured destination."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from gateway.base.errors import NotFound
from gateway.protocol.events import Event, PromptClosed
from gateway.protocol.records import Turn
from gateway.settings.alerts import AlertSettings, Destination
from gateway.updates.push.messages import Notification, for_ntfy, for_webhook, message_for
from gateway.updates.push.sender import Encode, Sender


class Push:
    """`title` heads a notification, `page` is what a tap on it opens, and failures show in `problems`."""

    def __init__(
        self, settings: AlertSettings, title: Callable[[], str], page: str | None, problems: dict[str, str]
    ) -> None:
        self._problems = problems
        known: dict[str, tuple[Destination | None, Encode]] = {
            "ntfy": (settings.ntfy, lambda message: for_ntfy(message, title(), page)),
            "webhook": (settings.webhook, for_webhook),
        }
        self._senders = [
            Sender(name, destination, encode, partial(self._report, name))
            for name, (destination, encode) in known.items()
            if destination
        ]

    def hear(self, event: Event, turn: Turn | None) -> None:
        message = message_for(event, turn)
        for sender in self._senders:
            if message:
                sender.offer(message)
            elif isinstance(event, PromptClosed):
                sender.withdraw(event.prompt_id)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for sender in self._senders:
                group.create_task(sender.run())

    async def test(self) -> dict[str, str | None]:
        """Send one alert to each destination now. None means that its server took it."""
        if not self._senders:
            advice = "add [alerts.ntfy] or [alerts.webhook] to the configuration, and restart the gateway"
            raise NotFound("no_destination", f"alerts go nowhere yet: {advice}")
        message = Notification(
            seq=0, at=datetime.now(UTC), kind="done", text="This is a test. Alerts reach you."
        )
        results = await asyncio.gather(*(sender.try_once(message) for sender in self._senders))
        return {sender.name: result for sender, result in zip(self._senders, results, strict=True)}

    def _report(self, name: str, cause: str | None) -> None:
        if cause:
            self._problems[name] = cause
        else:
            self._problems.pop(name, None)
