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


def write_whole(path: Path, content: bytes) -> None:
    """Replace a private file, so that a crash leaves either the old one or the new. Blocks."""
    partial = path.with_suffix(".partial")
    partial.touch(mode=0o600)
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
