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


def write_whole(path: Path, content: bytes, *, mode: int = 0o600, sync: bool = True) -> None:
    """Replace a file, so that a reader finds either the old one or the new. Blocks.

    With `sync` that holds after a power cut too. The umask applies to `mode`.
    """
    # A name of its own, since two processes may write the same file.
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
