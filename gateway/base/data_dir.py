"""The data directory: its lock, the owner's token and the small files that scripts read."""

import fcntl
import os
import re
import secrets
from pathlib import Path

from gateway.base.errors import BadInput, Unavailable
from gateway.base.folders import TOKEN_FILE, URL_FILE, read_line, write_whole


class DataDir:
    """One gateway owns the directory, from construction until `close` or its death. Every call blocks."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.journal = self.path / "journal.sqlite3"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            message = f"cannot use {self.path} for data: {error.strerror}; choose another with --data-dir"
            raise Unavailable("bad_data_dir", message) from error
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            os.close(self._lock)
            message = f"another gateway is using {self.path}: stop it, or choose another with --data-dir"
            raise Unavailable("data_dir_locked", message) from error

    def close(self) -> None:
        (self.path / URL_FILE).unlink(missing_ok=True)
        os.close(self._lock)

    def token(self) -> str:
        """`MURMUX_TOKEN`, or else the stored token, which the first start makes."""
        token = os.environ.get("MURMUX_TOKEN", "").strip() or read_line(self.path / TOKEN_FILE)
        if not token:
            token = secrets.token_urlsafe(32)
            write_whole(self.path / TOKEN_FILE, f"{token}\n".encode())
        if not re.fullmatch(r"[!-~]+", token):
            raise BadInput(
                "bad_token", "the token must be printable ASCII with no spaces, to fit in a header"
            )
        return token

    def announce(self, url: str) -> None:
        """Tell client commands on this machine where the gateway listens."""
        write_whole(self.path / URL_FILE, f"{url}\n".encode(), sync=False)

    def answer(self) -> str:
        return read_line(self.path / "answer.txt")

    def keep_answer(self, line: str) -> None:
        # The reply to a note waits for this, and the journal has the answer too.
        write_whole(self.path / "answer.txt", f"{line}\n".encode(), sync=False)
