"""`murmux watch`."""

import json
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from gateway.cli.options import data_dir_option, json_option
from gateway.client.http import Unreachable, connection
from gateway.client.printing import harmless

RECONNECT_SECONDS = 1.0
HUD_LINES = {"alert", "delivery.confirmed", "turn.waiting", "turn.progress", "turn.ended"}


@click.command("watch")
@click.option("--after", type=click.IntRange(0), help="Start after this event; 0 replays the whole journal.")
@json_option
@data_dir_option
def command(after: int | None, as_json: bool, data_dir: Path) -> None:
    """Print what the HUD is told, as it happens. With --json, print every event."""
    connection(data_dir).request("GET", "/health")
    previous = None
    with suppress(KeyboardInterrupt):
        while True:
            with suppress(Unreachable):
                for event in connection(data_dir).events(after):
                    after = event["seq"]
                    if as_json:
                        click.echo(json.dumps(event))
                    elif line := _line(event):
                        # A prompt that opens on a note is both that turn's news and an alert.
                        if line != previous or "prompt" not in event:
                            at = datetime.fromisoformat(event["at"]).astimezone()
                            click.echo(f"{at:%H:%M:%S} {harmless(line)}")
                        previous = line
            time.sleep(RECONNECT_SECONDS)


def _line(event: dict[str, Any]) -> str | None:
    kind, text = event["type"], event.get("text")
    if kind in ("turn.accepted", "turn.transcribed") and text:
        return f"> {text}"
    if kind == "turn.excerpt":
        return f"{event['agent']}: | {text}"
    return text if kind in HUD_LINES else None
