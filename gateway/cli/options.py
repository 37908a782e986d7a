"""Options and output that several commands share."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from gateway.base.folders import data_dir

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="MURMUX_CONFIG",
    help="The configuration file.",
)
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=data_dir,
    help="The gateway's data directory.",
)
socket_option = click.option(
    "--tmux-socket", metavar="PATH", help="A tmux server other than the default one."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def program() -> str:
    """How to run murmux from another terminal. After `make run` it is not on the PATH."""
    script = Path(sys.executable).with_name("murmux")
    return "murmux" if shutil.which("murmux") or not script.exists() else shlex.quote(str(script))
