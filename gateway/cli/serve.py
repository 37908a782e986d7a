"""`murmux serve`."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

import click
from msgspec.structs import replace

from gateway.base.folders import TOKEN_FILE
from gateway.cli.options import config_option, data_dir_option, program, socket_option
from gateway.client.printing import harmless
from gateway.server import Serving, serving, stop_on_signal
from gateway.settings.file import agent_profiles, load_settings, with_tmux_socket
from gateway.settings.tables import Settings
from gateway.updates.telemetry import start_logging
from relay import Profile


@click.command("serve")
@config_option
@click.option("--host", help="The address to listen on. The default is loopback.")
@click.option("--port", type=click.IntRange(0, 65_535), help="The port; 0 takes a free one.")
@click.option("--https", is_flag=True, help="Also serve HTTPS on every address, for a phone.")
@click.option("--https-port", type=click.IntRange(0, 65_535), help="Its port; implies --https.")
@click.option("--certificate", "--cert", metavar="FILE", help="Your own, as PEM; implies --https.")
@click.option("--key", metavar="FILE", help="The certificate's key.")
@click.option(
    "--log-level", type=click.Choice(["debug", "info", "warning"]), default="info", show_default=True
)
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@data_dir_option
@socket_option
def command(
    config: Path | None,
    host: str | None,
    port: int | None,
    data_dir: Path,
    tmux_socket: str | None,
    https: bool,
    https_port: int | None,
    certificate: str | None,
    key: str | None,
    log_level: str,
    log_format: str,
) -> None:
    """Run the gateway for the agents in your tmux."""
    settings = with_tmux_socket(load_settings(config), tmux_socket)
    server = replace(settings.server, host=host or settings.server.host)
    settings = replace(settings, server=server if port is None else replace(server, port=port))
    secure = {"port": https_port, "certificate": certificate, "key": key}
    if (given := {name: value for name, value in secure.items() if value is not None}) or https:
        settings = replace(settings, https=replace(settings.https, enabled=True, **given))
    start_logging(log_level, as_json=log_format == "json")
    asyncio.run(_serve(settings, data_dir, agent_profiles(config)))


async def _serve(settings: Settings, data_dir: Path, profiles: Mapping[str, Profile]) -> None:
    stop = stop_on_signal()
    async with serving(settings, data_dir, profiles) as running:
        source = "MURMUX_TOKEN" if os.environ.get("MURMUX_TOKEN") else data_dir / TOKEN_FILE
        click.echo(f"murmux is listening on {running.url}; its token is in {source}")
        if secure := running.gateway.listeners.addresses().https:
            click.echo(f"For phones it is listening on {secure[0]}")
        click.echo(f"To connect a phone, run in another terminal: {program()} pair")
        greeting = asyncio.create_task(_greet(running))
        await stop.wait()
        greeting.cancel()


async def _greet(running: Serving) -> None:
    gateway = running.gateway
    await gateway.relay.scanned.wait()
    for host, problem in gateway.relay.problems().items():
        click.echo(harmless(f"{host}: {problem}"))
    if not (names := gateway.fleet.names()):
        click.echo(
            "No agent was found. Start one in tmux and it is picked up, or try `make demo` (`murmux demo`)."
        )
        return
    click.echo(harmless(f"Agents: {', '.join(names)}"))
    click.echo(harmless(f'Try, in another terminal: {program()} say "What is {names[0]} doing?"'))
    if (default := gateway.settings.default_agent).casefold() not in map(str.casefold, names):
        click.echo(f"No agent is named {default}, so a note that names no agent will be refused.")
