"""Where murmux keeps things. Client commands import this, so it stays light."""

import os
from pathlib import Path

import platformdirs

TOKEN_FILE = "token"
URL_FILE = "url"
DEFAULT_PORT = 8471


def config_dir() -> Path:
    return platformdirs.user_config_path("murmux")


def data_dir() -> Path:
    return Path(os.environ.get("MURMUX_DATA_DIR") or platformdirs.user_data_path("murmux")).expanduser()


def read_line(path: Path) -> str:
    """A one-line file, however an editor saved it; empty if there is none."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return ""
