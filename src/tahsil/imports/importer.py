"""What each kind of import provides. `runner` calls it; `kinds` lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, ClassVar, Generic, TypeVar

from tahsil.core.errors import Refusal, Unavailable
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.layouts import Layout
from tahsil.files.reading import Reading
from tahsil.files.sheets import is_sheet
from tahsil.files.sources import Source
from tahsil.imports.recognition import Recogniser
from tahsil.imports.values import Listing, Outcome

Unit = TypeVar("Unit")


class Importer(ABC, Generic[Unit]):
    """One run: `read` for each file, `check` once, then `write` for each chunk and `finish`.

    Problems go to `self.reading`, and any error stops the run before it writes.
    """

    layout: ClassVar[Layout]
    # Both are set before `check`.
    import_id: int
    customers: Recogniser
    # Only an aging sheet sets this.
    opening_day: date | None = None

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        self.reading = reading
        self.options = options
        self.outcome = Outcome(options=dict(options))

    @classmethod
    @abstractmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        """From 0 to 1, how sure it is that the file is of this kind. It reports nothing."""

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """Whether to read a file from a folder or zip, where strays are skipped and listed."""
        return is_sheet(source) and cls.recognise(source, Reading()) > 0

    @abstractmethod
    def read(self, source: Source) -> None:
        """Keep what the file says. No database."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """What was read, as the fields of `tahsil inspect --json`."""

    @abstractmethod
    def listing(self, most: int) -> Listing:
        """The first rows of what was read."""

    @abstractmethod
    def check(self, tx: Tx) -> Sequence[Unit]:
        """Compare with the books, fill in `self.outcome`, and give what is left to write.

        `tx` is read-only. A dry run ends here, and a run that was cut off starts over.
        """

    @abstractmethod
    def write(self, tx: Tx, units: Sequence[Unit]) -> None:
        """Write the next few units. The new customers that `self.customers` named exist by now."""

    def finish(self, tx: Tx) -> None:
        """Runs in the transaction that marks the import as done."""

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        """Refuse an undo that would stop halfway. Whatever this writes is rolled back."""

    @abstractmethod
    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        """Take back up to `most` more units, and give their number. Called until it gives 0."""


def undo_together(
    tx: Tx, rows: Sequence[Row], undo_all: Callable[[], None], undo_one: Callable[[Tx, Row], None]
) -> None:
    """If the set is refused, going through it singly tells which row is the cause."""
    try:
        with tx.savepoint():
            undo_all()
    except Unavailable:
        raise
    except Refusal:
        for row in rows:
            undo_one(tx, row)
