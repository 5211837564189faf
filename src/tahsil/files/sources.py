"""The files that a person hands over: what each is by its first bytes, and what a zip holds."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import charset_normalizer

from tahsil.core import os_errors
from tahsil.core.errors import Refusal, TooLarge
from tahsil.core.i18n import _

MEGABYTE = 2**20
FILE_BYTES_MAX = 100 * MEGABYTE
# An e-Fatura embeds a stylesheet of about 300 KB, so a year of them expands to a lot.
EXPANDED_BYTES_MAX = 2000 * MEGABYTE
FILES_MAX = 100_000
# GİB's portal hands out a zip of zips.
ARCHIVE_DEPTH_MAX = 3

Format = Literal["xlsx", "xls", "zip", "xml", "html", "text", "binary", "other"]

_FIRST_TAG = re.compile(r"<([a-z][\w:.-]*)")
_HTML_TAGS = ("html", "head", "meta", "style", "link", "body", "form", "div", "table", "br", "p")
_OTHER_SIGNATURES = (
    b"%PDF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"Rar!",
    b"7z\xbc",
    b"\x1f\x8b",
    b"MIME-",
)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Each method of compression fails in its own way; bzip2's is an OSError.
_ZIP_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError),
    *(EOFError, NotImplementedError, ValueError),
)
_CLUTTER = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")


@dataclass(eq=False)
class Source:
    name: str
    data: bytes
    # Found in a folder or an archive, where it may be a stray, rather than named by a person.
    packed: bool = False

    @cached_property
    def format(self) -> Format:
        if self.data.startswith(b"PK"):
            with self.archive() as archive:
                names = {name.lower().replace("\\", "/") for name in archive.namelist()}
            if "xl/workbook.xml" in names:
                return "xlsx"
            return "other" if names & {"[content_types].xml", "mimetype"} else "zip"
        if self.data.startswith(b"\xd0\xcf\x11\xe0"):
            return "xls"
        if self.data.startswith(_OTHER_SIGNATURES):
            return "other"
        # Without its zero bytes, UTF-16 markup begins like any other.
        head = self.data[:4096].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
        if head.startswith("<"):
            tag = _FIRST_TAG.search(head.lower())
            return "html" if tag and tag[1] in _HTML_TAGS else "xml"
        # Many zero bytes belong only in UTF-16, which has a mark and comes in pairs.
        is_wide = self.data.startswith(_UTF16_MARKS) and len(self.data) % 2 == 0
        return "binary" if self.data.count(0) * 4 > len(self.data) and not is_wide else "text"

    @cached_property
    def text(self) -> str:
        """Empty if it is in none of these. ISO-8859-9 text is cp1254 text too."""
        return self.decoded("utf_8", "utf_16", "cp1254")

    def decoded(self, *encodings: str) -> str:
        # With no sample to judge, sound UTF-8 always wins. Judged, a short list may lose to cp1254.
        matches = charset_normalizer.from_bytes(
            self.data, steps=1, chunk_size=0, cp_isolation=[*encodings], preemptive_behaviour=False
        )
        return str(matches.best() or "")

    def mentions(self, mark: str, within: int | None = None) -> bool:
        """Whether a format's telltale word is in the file, or in its first bytes."""
        return mark.encode() in self.data[:within].replace(b"\0", b"")

    @contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                if any(member.flag_bits & 1 for member in archive.infolist()):
                    raise self.locked()
                yield archive
        except _ZIP_FAULTS:
            raise self.damaged() from None

    def damaged(self) -> Refusal:
        return Refusal(
            _("{file} is damaged or cut short. Download or save it again.", file=self.name)
        )

    def locked(self) -> Refusal:
        return Refusal(_("{file} has a password. Save a copy without it.", file=self.name))

    def wrong_type(self) -> Refusal:
        if self.format in ("text", "html", "binary"):
            message = _(
                "{file} is damaged or cut short, or is in an encoding that cannot be read, "
                "such as CSV (MS-DOS) or CSV (Macintosh). Save it as xlsx or as CSV UTF-8.",
                file=self.name,
            )
            return Refusal(message)
        message = _(
            "{file} is not a type of file that can be imported here. "
            "Tahsil reads Excel (xlsx, xls), CSV, e-Fatura XML and bank statements.",
            file=self.name,
        )
        return Refusal(message)


def require_size(name: str, size: int, limit: int = FILE_BYTES_MAX) -> None:
    if size > limit:
        message = _(
            "{file} holds more than the limit of {limit} MB. Split it into smaller files.",
            file=name,
            limit=limit // MEGABYTE,
        )
        raise TooLarge(message)


def open_paths(paths: Iterable[Path]) -> Iterator[Source]:
    """Each file, each file below a folder, and each file in a zip, read one at a time."""
    for path in paths:
        if not path.is_dir():
            yield from unpack(_read(path, path.name, packed=False))
            continue
        found = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        names = sorted(name for name in found if not _CLUTTER.search(name))
        _require_count(path.name, len(names))
        for name in names:
            yield from unpack(_read(path / name, name, packed=True))


def unpack(source: Source) -> Iterator[Source]:
    """The source itself or, for a zip, the files in it."""
    if not source.data and not source.packed:
        raise Refusal(_("{file} is empty.", file=source.name))
    require_size(source.name, len(source.data))
    yield from _Expansion(source.name).contents(source, 0)


@dataclass
class _Expansion:
    """What one zip has given so far, with the zips inside it."""

    name: str
    files: int = 0
    size: int = 0

    def contents(self, outer: Source, depth: int) -> Iterator[Source]:
        if outer.format != "zip":
            yield outer
            return
        if depth == ARCHIVE_DEPTH_MAX:
            raise TooLarge(_("{file} has too many zips inside one another.", file=self.name))
        with outer.archive() as archive:
            members = [m for m in archive.infolist() if not _CLUTTER.search(m.filename)]
            members = sorted((m for m in members if not m.is_dir()), key=lambda m: m.filename)
            self.files += len(members)
            self.size += sum(member.file_size for member in members)
            _require_count(self.name, self.files)
            require_size(self.name, self.size, EXPANDED_BYTES_MAX)
            for member in members:
                name = f"{outer.name}/{member.filename}"
                require_size(name, member.file_size)
                # Reading by the declared size keeps a member that lies about it from expanding.
                with archive.open(member) as stream:
                    data = stream.read(member.file_size + 1)
                yield from self.contents(Source(name, data, packed=True), depth + 1)


def _read(path: Path, name: str, *, packed: bool) -> Source:
    try:
        require_size(name, path.stat().st_size)
        with path.open("rb") as stream:
            return Source(name, stream.read(FILE_BYTES_MAX + 1), packed)
    except FileNotFoundError:
        raise Refusal(_("There is no file named {file}.", file=path)) from None
    except OSError as error:
        reason = os_errors.in_words(error)
        message = _("{file} could not be opened: {reason}", file=path, reason=reason)
        raise Refusal(message) from None


def _require_count(name: str, files: int) -> None:
    if not files:
        raise Refusal(_("{file} is empty.", file=name))
    if files > FILES_MAX:
        raise TooLarge(_("{file} holds more than {limit} files.", file=name, limit=FILES_MAX))
