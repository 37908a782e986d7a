"""Fetch a model's files from the Hugging Face Hub, carrying on where an earlier attempt stopped.

The Hub's own client starts a file again in each new process, which a gigabyte on a poor link cannot afford.
"""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

import httpx
from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from gateway.speech.errors import SpeechUnavailable

Report = Callable[[str, int, int | None], None]
"""Told a file's name, the bytes so far, and its size if known. It may raise, to stop the download."""

ATTEMPTS = 3
TIMEOUT = httpx.Timeout(max(60, constants.HF_HUB_DOWNLOAD_TIMEOUT), connect=15)
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Download:
    """Files of one repository, arriving in `folder`."""

    def __init__(self, client: httpx.Client, repository: str, folder: Path, report: Report) -> None:
        self._client = client
        self._repository = repository
        self._folder = folder
        self._report = report

    def get(self, name: str) -> bool:
        """Put the file in the folder. False if the repository has no such file."""
        target = self._folder / name
        if target.exists():
            return True
        if isinstance(cached := try_to_load_from_cache(self._repository, name), str):
            target.unlink(missing_ok=True)
            target.symlink_to(cached)
            return True
        if constants.HF_HUB_OFFLINE:
            return False
        failure = ""
        for _ in range(ATTEMPTS):
            try:
                return self._attempt(target)
            except (httpx.HTTPError, _Damaged) as error:
                failure = str(error).partition("\n")[0] or type(error).__name__
        raise SpeechUnavailable(
            f"could not download {name} of {self._repository} ({failure}): "
            "check the network and run `murmux fetch-models`, which carries on where this stopped"
        )

    def _attempt(self, target: Path) -> bool:
        partial = target.with_name(f"{target.name}.partial")
        done = partial.stat().st_size if partial.exists() else 0
        headers = {**build_hf_headers(library_name="murmux"), "Accept-Encoding": "identity"}
        if done:
            headers["Range"] = f"bytes={done}-"
        url = hf_hub_url(self._repository, target.name)
        with self._client.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT
        ) as reply:
            if reply.status_code in (401, 403, 404):
                return False
            if reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                partial.unlink(missing_ok=True)
            reply.raise_for_status()
            if reply.status_code != httpx.codes.PARTIAL_CONTENT:
                done = 0
            length = reply.headers.get("Content-Length")
            size = done + int(length) if length else None
            with partial.open("ab" if done else "wb") as file:
                for chunk in reply.iter_bytes():
                    done += file.write(chunk)
                    self._report(target.name, done, size)
        _verify(partial, (reply.history or [reply])[0].headers.get("X-Linked-ETag", "").strip('"'))
        partial.replace(target)
        return True


class _Damaged(Exception):
    pass


def _verify(path: Path, etag: str) -> None:
    """The Hub labels large files with their SHA-256, which also exposes halves of two revisions."""
    if not _SHA256.fullmatch(etag):
        return
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != etag:
        path.unlink()
        raise _Damaged("its checksum is wrong")
