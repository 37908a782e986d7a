"""The browser profile on this machine: its lock, and a browser that a dead driver left in it."""

import contextlib
import signal
import time
from pathlib import Path

import filelock
import psutil

from cua_client.errors import Refused

EXIT_SECONDS = 12.0


class BrowserProfile:
    """Every call blocks."""

    def __init__(self, profiles: Path, name: str) -> None:
        self._path = profiles / name
        self._lock = filelock.FileLock(profiles / f"{name}.lock", thread_local=False)

    def claim(self) -> None:
        """Afterwards no browser runs in the profile, and nobody else may start one."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire(blocking=False)
            self.vacate()
        except filelock.Timeout:
            message = f"another program is using the browser profile {self._path}: stop it, or name another"
            raise Refused("profile_locked", message) from None
        except (OSError, psutil.Error) as error:
            raise Refused("profile_unusable", f"cannot use the profile {self._path}: {error}") from error

    def vacate(self) -> None:
        if not self._lock.is_locked:
            return
        if browser := self._browser():
            with contextlib.suppress(psutil.NoSuchProcess):
                # SIGINT is the one on which Chromium saves its cookies.
                browser.send_signal(signal.SIGINT)
                if not _exits(browser, EXIT_SECONDS):
                    browser.kill()
                    _exits(browser, EXIT_SECONDS)
        # Chromium will not touch a profile that seems to be open on a host of another name.
        for name in ("SingletonLock", "SingletonSocket", "SingletonCookie", "DevToolsActivePort"):
            (self._path / name).unlink(missing_ok=True)

    def release(self) -> None:
        self._lock.release(force=True)

    def _browser(self) -> psutil.Process | None:
        """The lock names a process, whose number may since have gone to another."""
        with contextlib.suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int((self._path / "SingletonLock").readlink().name.rpartition("-")[2]))
            if f"--user-data-dir={self._path} " in " ".join([*process.cmdline(), ""]):
                return process
        return None


def _exits(process: psutil.Process, seconds: float) -> bool:
    """`Process.wait` takes somebody else's zombie for alive."""
    deadline = time.monotonic() + seconds
    with contextlib.suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True
