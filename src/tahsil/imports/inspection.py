"""Reading files with no database: what kind they are, and what they hold."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from tahsil.core.errors import Refusal, TooLarge
from tahsil.core.i18n import _
from tahsil.files.layouts import signatures
from tahsil.files.reading import Hints, Place, Reading
from tahsil.files.sheets import is_sheet
from tahsil.files.sources import Source
from tahsil.imports import kinds
from tahsil.imports.importer import Importer
from tahsil.imports.values import Request

# A zip's first few files tell what it is.
_FILES_TRIED = 20
_PRINTABLE = (".pdf", ".html", ".htm", ".xslt")
_LIKELY, _SURE = 0.5, 0.8


def hints_of(request: Request) -> Hints:
    return Hints(request.columns, request.sheet, request.decimal_mark, request.day_first)


def detect(
    sources: Iterable[Source], hints: Hints, maps: dict[str, Any] | None = None
) -> kinds.Kind | None:
    """The likeliest kind, or None for a table whose columns a person must explain.

    `maps` holds each kind's remembered columns.
    """

    def score(kind: kinds.Kind, source: Source) -> float:
        remembered = (maps or {}).get(kind.name)
        if remembered and is_sheet(source) and not remembered.keys().isdisjoint(signatures(source)):
            return 2
        return kind.importer.recognise(source, Reading(hints))

    first, best, best_score = None, None, 0.0
    for source in islice(sources, _FILES_TRIED):
        first = first or source
        for kind in kinds.KINDS.values():
            if (own := score(kind, source)) > best_score:
                best, best_score = kind, own
        if best_score >= _SURE:
            break
    if best is None and first and not is_sheet(first):
        raise first.wrong_type()
    return best


def read(
    request: Request, sources: Iterable[Source], remembered: dict[str, Any] | None = None
) -> Importer[Any]:
    """Read every file. Whatever is wrong with them ends up in the importer's `reading`."""
    kind = kinds.named(request.kind)
    reading = Reading(replace(hints_of(request), remembered=remembered or {}))
    importer = kind.importer(reading, request.options)
    files_read: set[str] = set()
    strays: list[str] = []
    try:
        for source in sources:
            try:
                is_mapped = request.columns and is_sheet(source)
                if source.packed and not (is_mapped or importer.accepts(source)):
                    strays.append(source.name)
                    continue
                _require_kind(source, kind, reading.hints)
                importer.read(source)
                files_read.add(PurePosixPath(source.name).stem)
            except TooLarge:
                raise
            except Refusal as refusal:
                reading.error(Place(), refusal.message)
    except Refusal as refusal:
        reading.error(Place(), refusal.message)
    for path in map(PurePosixPath, strays):
        # An integrator packs a printable copy beside each invoice.
        if not (path.stem in files_read and path.suffix.lower() in _PRINTABLE):
            reading.warn(Place(str(path)), _("This file is of another kind and was left out."))
    if not (files_read or reading.errors):
        reading.error(Place(), _("None of the files is of the kind “{kind}”.", kind=_(kind.label)))
    elif not (reading.errors or reading.warnings or importer.listing(1).rows):
        reading.warn(Place(), _("The file has no rows to import."))
    return importer


def _require_kind(source: Source, kind: kinds.Kind, hints: Hints) -> None:
    """A bank statement has a name in its title, but it is no customer list."""
    if hints.columns or not 0 < kind.importer.recognise(source, Reading(hints)) < _LIKELY:
        return
    for other in kinds.KINDS.values():
        if other.importer.recognise(source, Reading(hints)) >= _SURE:
            message = _(
                "{file} looks like another kind of file: {kind} (tahsil import {name}).",
                file=source.name,
                kind=_(other.label),
                name=other.name,
            )
            raise Refusal(message)
