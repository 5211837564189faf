"""Backups. From either engine, a backup is one SQLite file, which either engine can restore."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from tahsil.companies import service as companies
from tahsil.core import os_errors
from tahsil.core.days import day_of
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.db import copying, occupancy
from tahsil.db.database import Database
from tahsil.ledger import verify
from tahsil.upkeep import runs, secret_key

DAILY_KEPT = 7
_DAILY_PATTERN = "tahsil-????-??-??.sqlite"


def second_place() -> Path | None:
    """A folder off the data's disk, which the operator names."""
    folder = os.environ.get("TAHSIL_BACKUP_DIR")
    return Path(folder) if folder else None


def describe(findings: list[verify.Finding]) -> str | None:
    return " ".join(dict.fromkeys(finding.message for finding in findings)) or None


@contextmanager
def _whole_or_nothing(path: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=path.parent, prefix=".tahsil-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(mode=0o600)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def back_up(database: Database, path: Path) -> None:
    """A consistent copy, taken while others go on writing."""
    if path.exists():
        raise Conflict(_("{path} is there already. Choose another name.", path=path))
    if not path.parent.is_dir():
        raise Refusal(_("A file cannot be saved as {path}.", path=path))
    started = database.clock()
    with _whole_or_nothing(path) as draft:
        with closing(Database.open(draft, lambda: started)) as copy:
            copying.copy(database, copy)
            # Pages are copied unread. Unnoticed, damage would push out every good backup.
            if occupancy.is_damaged(draft):
                raise Refusal(_("The database file is damaged. Restore the latest backup."))
            runs.note(copy, runs.TAKEN)
            with copy.across_companies(write=True) as door:
                secret_key.note_if_unknown(door)
        with closing(sqlite3.connect(draft)) as finished:
            finished.execute("PRAGMA journal_mode=DELETE")  # so that the one file is all of it


@contextmanager
def _noted(database: Database, name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        runs.note(database, name, refusal.message)
    except OSError as error:
        runs.note(database, name, os_errors.in_words(error))
    else:
        runs.note(database, name)


def _daily_name(day: date) -> str:
    return f"tahsil-{day}.sqlite"


def daily(database: Database) -> None:
    """Verify the books once a day. On SQLite, back them up too, here and in the second place."""
    with database.across_companies() as door:
        if all(company.is_demo for company in companies.every(door)):
            return
        verified = runs.last(door, runs.VERIFY)
    if verified is None or day_of(verified.at) != door.today:
        try:
            problem = describe(verify.check(database))
        except Refusal as refusal:
            problem = refusal.message
        runs.note(database, runs.VERIFY, problem)
    if not isinstance(database.location, Path):
        return
    path = database.location.parent / "backups" / _daily_name(door.today)
    if not path.exists():
        with _noted(database, runs.BACKUP):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            back_up(database, path)
            _prune(database, path.parent)
    if (elsewhere := second_place()) and path.exists() and not (elsewhere / path.name).exists():
        # The folder is not created: a missing one usually means that its disk is unplugged.
        with _noted(database, runs.SECOND_COPY):
            with _whole_or_nothing(elsewhere / path.name) as draft:
                shutil.copyfile(path, draft)
            _prune(database, elsewhere)


def _prune(database: Database, folder: Path) -> None:
    with database.across_companies() as door:
        verified = runs.last(door, runs.VERIFY)
    # While the books are unsound, the older copies are the ones that will be wanted.
    if verified and not verified.problem:
        # Those from a clock that was set ahead would otherwise push out every new one.
        past = (
            file for file in folder.glob(_DAILY_PATTERN) if file.name <= _daily_name(door.today)
        )
        for old in sorted(past)[:-DAILY_KEPT]:
            old.unlink()
