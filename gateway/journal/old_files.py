"""Moves into the journal what lay in files beside it while it had format 1."""

import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path

from msgspec import json

from gateway.journal.records import ChosenName, Letter, StateKey

Importer = Callable[[sqlite3.Connection, str], None]

log = logging.getLogger(__name__)


def import_old_files(db: sqlite3.Connection, folder: Path) -> dict[str, str]:
    """Returns why each file that is left could not be moved. It is untouched, for the next start to try."""
    unmoved = {}
    for subject, name, importer in (
        ("old_mail", "mail.json", _import_mail),
        ("old_display_name", "display-name.json", _import_name),
    ):
        path = folder / name
        try:
            _move(db, path, importer)
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            unmoved[subject] = (
                f"cannot move {path} into the journal ({cause}): mend or delete it, and restart"
            )
            log.warning("%s", unmoved[subject])
    return unmoved


def _move(db: sqlite3.Connection, path: Path, importer: Importer) -> None:
    text = path.read_text(encoding="utf-8-sig")
    with db:
        # In one transaction with its contents: a file that outlives it must not have its mail typed again.
        if db.execute("INSERT OR IGNORE INTO imported_files VALUES (?)", (path.name,)).rowcount:
            importer(db, text)
    # Left by a kill during a write, which was therefore never acknowledged.
    path.with_suffix(".partial").unlink(missing_ok=True)
    path.unlink()


def _import_mail(db: sqlite3.Connection, text: str) -> None:
    letters = json.decode(text, type=dict[str, Letter]).values()
    rows = [(letter.id, json.encode(letter).decode()) for letter in letters]
    db.executemany("INSERT OR IGNORE INTO mail (id, letter) VALUES (?, ?)", rows)


def _import_name(db: sqlite3.Connection, text: str) -> None:
    replaced, name = json.decode(text, type=tuple[str, str])
    chosen = json.encode(ChosenName(name=name, replaced=replaced)).decode()
    # A name that is there already was chosen while the file awaited mending, so it is the later one.
    db.execute("INSERT OR IGNORE INTO state VALUES (?, ?)", (StateKey.DISPLAY_NAME, chosen))
