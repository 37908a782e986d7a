"""`murmux capture`."""

import json
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

import click

from gateway.cli.options import data_dir_option
from gateway.client.http import connection


@click.command("capture")
@click.argument("agent")
@click.option("-o", "--output", type=click.File("a"), default="-", help="A file to append to.")
@data_dir_option
def command(agent: str, output: TextIO, data_dir: Path) -> None:
    """Save AGENT's pane as one JSON line, which `murmux explain screen` reads.

    It holds all that the pane shows, so read it before you share it.
    """
    fixture = connection(data_dir).request("GET", f"/api/agents/{quote(agent, safe='')}/capture")
    click.echo(json.dumps(fixture), file=output)
