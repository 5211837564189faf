"""What a person asks of an import, and what it answers. Both are stored with it, as JSON."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tahsil.files.reading import Problem, Shape

# The answer that a name in a file is none of the customers whom it resembles.
APART = ""
# In place of a name: the answer to every question that has no other.
EVERYONE = "*"
_KEPT_MAX = 1000


class Request(Struct, frozen=True, kw_only=True):
    kind: str
    columns: dict[str, str] = {}
    sheet: str | None = None
    decimal_mark: str | None = None
    day_first: bool | None = None
    # The kind's own, as typed.
    options: dict[str, str] = {}
    # A question's key, or just the name, to a customer's code or `APART`.
    answers: dict[str, str] = {}


class Candidate(Struct, frozen=True):
    code: str
    name: str
    tax_id: str

    def __str__(self) -> str:
        """One that the same file adds has no code yet, and goes by its name."""
        return self.name if self.code == self.name else f"{self.name} ({self.code})"


class Question(Struct, frozen=True):
    """Is this name in the file one of these customers?"""

    key: str
    name: str
    place: str
    candidates: list[Candidate]
    # Two spellings within the file stay apart unless a person says otherwise.
    is_required: bool
    answer: str | None


class Listing(Struct):
    """Rows to show to a person, already formatted."""

    headers: list[str]
    rows: list[list[str]]
    # The positions of the columns that hold amounts.
    amounts: tuple[int, ...] = ()


class Outcome(Struct, kw_only=True):
    id: int | None = None
    imported: int = 0
    duplicates: int = 0
    # Further lines of the summary, each a label and its formatted value.
    figures: list[tuple[str, str]] = []
    # Further fields of the JSON.
    extra: dict[str, Any] = {}
    # The kind's options as they were understood, with those that the file itself gave.
    options: dict[str, str] = {}
    # The page where the work goes on.
    next_url: str = ""
    warnings: list[str] = []
    errors: list[Problem] = []
    error_count: int = 0
    questions: list[Question] = []
    shapes: list[Shape] = []
    sample: Listing | None = None

    @property
    def unanswered(self) -> list[Question]:
        return [q for q in self.questions if q.is_required and q.answer is None]

    @property
    def is_ready(self) -> bool:
        return not (self.errors or self.unanswered)

    def abridged(self) -> "Outcome":
        """For storing: a statement's every line is in the queue, and would slow this record."""
        extra = {k: v[:_KEPT_MAX] if isinstance(v, list) else v for k, v in self.extra.items()}
        return replace(self, extra=extra)

    def summary(self) -> dict[str, Any]:
        return {
            "id": None if self.id is None else str(self.id),
            "imported": self.imported,
            "duplicates": self.duplicates,
            "warnings": self.warnings,
            **self.extra,
        }
