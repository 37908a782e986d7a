"""`murmux up`."""

from pathlib import Path

import click

from gateway.cli.options import config_option, socket_option
from gateway.settings.file import default_config, load_settings, with_tmux_socket
from relay import LaunchSpec, RelayError, launch


@click.command("up")
@config_option
@socket_option
def command(config: Path | None, tmux_socket: str | None) -> None:
    """Start each agent that has a `command` in the configuration and is not running."""
    settings = with_tmux_socket(load_settings(config), tmux_socket)
    specs = [
        LaunchSpec(name=name, command=agent.command, directory=agent.directory)
        for name, agent in settings.agents.items()
        if agent.command
    ]
    if not specs:
        raise click.ClickException(f"no [agents.NAME] table in {config or default_config()} has a command")
    try:
        results = launch(settings.tmux, specs)
    except RelayError as error:
        raise click.ClickException(str(error)) from error
    for result in results:
        click.echo(result)
