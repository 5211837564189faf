"""What `import` and `inspect` share: the options that say how to read a file, and the printing."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tahsil.core.i18n import _

if TYPE_CHECKING:
    from tahsil.files.reading import Shape
    from tahsil.imports.kinds import Kind
    from tahsil.imports.values import Listing, Request

Paths = Annotated[list[Path], typer.Argument(metavar="FILE...", help=_("Files, folders or zips."))]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FIELD=COLUMN",
        help=_("Where a field is, by the column's header or letter. An import remembers it."),
    ),
]
Sheet = Annotated[str | None, typer.Option("--sheet", help=_("The sheet to read."))]
DecimalMark = Annotated[
    Literal["comma", "point"] | None,
    typer.Option("--decimal", help=_("The decimal mark, where 1.250 could be read two ways.")),
]
Dates = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--dates", help=_("The order, where 05/09/2026 could be read two ways.")),
]


def request_for(
    kind: "Kind | None",
    pairs: list[str] | None,
    sheet: str | None,
    decimal: str | None,
    dates: str | None,
) -> "Request":
    from tahsil.imports.values import Request

    return Request(
        kind=kind.name if kind else "",
        columns=kind.importer.layout.parse_map(pairs) if kind and pairs else {},
        sheet=sheet,
        decimal_mark={"comma": ",", "point": "."}.get(decimal or ""),
        day_first={"dmy": True, "mdy": False}.get(dates or ""),
    )


def print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(_("Warning: {message}", message=warning), file=sys.stderr)


def print_shapes(shapes: "Sequence[Shape]") -> None:
    for shape in shapes:
        pairs = sorted((position, key) for key, position in shape.columns.items())
        print(f"{shape.place}:", ", ".join(f"{key}={shape.headers[at]}" for at, key in pairs))


def print_listing(listing: "Listing") -> None:
    from tahsil.files.table_writers import aligner, widths_of

    rows = [listing.headers, *listing.rows]
    align = aligner(widths_of(rows), listing.amounts)
    for row in rows:
        print(align(row))
