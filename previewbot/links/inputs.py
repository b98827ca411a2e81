"""A run's input, from files or from texts, as links with their lines and positions. Content decides the format."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import IO, NamedTuple

from previewbot.errors import UsageError
from previewbot.items import Link
from previewbot.links.find import all_links, first_link
from previewbot.links.jsons import read_json
from previewbot.links.markup import markup_reader
from previewbot.links.source import Entry, Found, NoLinks, Skipped, WantedColumns
from previewbot.links.spreadsheets import Xlsx, ods_sheets, read_sheets
from previewbot.links.stream import DAMAGE, Stream, regular_size
from previewbot.links.tables import read_parquet
from previewbot.links.text import read_lines, read_table
from previewbot.text import one_line, shorten

_LOOK_AHEAD = 100_000  # Rows held while looking for the first link.

_SCRIPT = re.compile(r"\s*(?:(?:var|let|const) |window\.)[\w$.]+\s*=\s*(?:\[\s*)?\{")
_HIDDEN_FILE = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/)")
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"


class OpenFile(NamedTuple):
    file: IO[bytes]
    name: str
    size: int | None  # None for a pipe, which can be read only once.


def open_local(path: str) -> OpenFile:
    """A file, or standard input for "-"."""
    try:
        # Unbuffered: a thread blocked in a buffered read would hold its lock when Python exits.
        file = io.FileIO(0, closefd=False) if path == "-" else io.FileIO(os.path.expanduser(path))  # noqa: PTH111
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the link file {path}: {getattr(error, 'strerror', error)}.") from None
    return OpenFile(file, "Standard input" if path == "-" else path, regular_size(file))


class InputLinks:
    """The first link of each entry or, with `every`, all of them."""

    def __init__(self, found: Iterator[Found], share_read: Callable[[], float | None], every: bool) -> None:
        self._found = found
        self._share_read = share_read
        self._every = every
        self._given = 0
        self._done = False
        self.left_out = 0  # So far.

    def __iter__(self) -> Iterator[Link | Skipped]:
        for found in self._found:
            if isinstance(found, Skipped):
                yield found
                continue
            urls = _urls_of(found)
            if not self._every and len(urls) > 1:
                self.left_out += len(urls) - 1
                urls = [found.url if found.url in urls else urls[0]]
            for position, url in enumerate(urls, 1):
                self._given += 1
                yield Link(found.line, found.id, url, position)
        self._done = True

    def expected(self) -> int | None:
        if self._done:
            return self._given
        share = self._share_read()
        return max(round(self._given / share), self._given) if share else None


def open_links(
    *paths: str,
    url_column: str | None = None,
    id_column: str | None = None,
    every: bool = False,
    max_line: int = 2**20,
    open_file: Callable[[str], OpenFile] = open_local,
) -> InputLinks:
    """The links of one file after another.

    Any file that is unreadable, ambiguous or holds no link raises UsageError here; damage further on
    raises it from the iterator, after all that came before.
    """
    if paths.count("-") > 1:
        raise UsageError("Standard input can be read only once.")
    files = _InputFiles(paths, lambda path: _InputFile(open_file(path), WantedColumns(url_column, id_column), max_line))
    return InputLinks(files.read(), files.share_read, every)


def text_links(*texts: str, every: bool = False) -> InputLinks:
    """Each text counts as one line, however many it has."""
    entries = []
    for line, text in enumerate(texts, 1):
        url = first_link(text)
        if not url:
            raise UsageError("The text holds no http(s) link.")
        entries.append(Entry(line, None, url, text))
    return InputLinks(iter(entries), lambda: None, every)


def _urls_of(entry: Entry) -> list[str]:
    """An entry that is one link stays as its reader found it, spaces and all."""
    if (entry.text == entry.url and entry.url.count("://") == 1) or " " in entry.url:
        return [entry.url]
    urls = all_links(entry.text)
    return urls if len(urls) > 1 else [entry.url]


class _InputFile:
    """It is read at once as far as its first link."""

    def __init__(self, opened: OpenFile, wanted: WantedColumns, max_line: int) -> None:
        self.size = opened.size
        self.stream = Stream(opened.file, opened.name, max_line, opened.size)
        self._rest = self._numbered(wanted)
        first = []
        for found in self._rest:
            first.append(found)
            if isinstance(found, Entry) or len(first) == _LOOK_AHEAD:
                break
        self.found = chain(first, self._rest)

    def close(self) -> None:
        self._rest.close()

    def _numbered(self, wanted: WantedColumns) -> Generator[Found, None, None]:
        """Rows that share a line, as in minified JSON, take the next free numbers."""
        last = 0
        has_links = False
        with closing(self.stream):
            for found in read_entries(self.stream, wanted):
                if found.line <= last:
                    found = found._replace(line=last + 1)
                last = found.line
                has_links = has_links or isinstance(found, Entry)
                yield found
        if not has_links:
            raise UsageError(f"{self.stream.name} holds no http(s) link.")


class _InputFiles:
    """All are checked at once. The later ones are then closed until their turn, since there may be thousands."""

    def __init__(self, paths: Sequence[str], open_file: Callable[[str], _InputFile]) -> None:
        self._paths = paths
        self._open_file = open_file
        self._current = open_file(paths[0])
        self._kept_open = {0: self._current}
        self._sizes = [self._current.size]
        self._bytes_done = 0
        for number, path in enumerate(paths[1:], 1):
            file = open_file(path)
            self._sizes.append(file.size)
            if file.size is None or path == "-":
                self._kept_open[number] = file
            else:
                file.close()

    def read(self) -> Iterator[Found]:
        """A file's lines count on from the last row of the one before."""
        last = 0
        for number, path in enumerate(self._paths):
            self._bytes_done += (self._current.size or 0) if number else 0
            self._current = self._kept_open.pop(number) if number in self._kept_open else self._open_file(path)
            offset = last
            for found in self._current.found:
                last = offset + found.line
                yield found._replace(line=last) if offset else found

    def share_read(self) -> float | None:
        share = self._current.stream.share_read()
        if len(self._sizes) == 1 or share is None:
            return share
        if None in self._sizes:
            return None
        return (self._bytes_done + share * (self._current.size or 0)) / sum(filter(None, self._sizes))


def read_entries(stream: Stream, wanted: WantedColumns, in_archive: bool = False) -> Iterator[Found]:
    if stream.container == "parquet":
        return read_parquet(stream.file, wanted, stream.name, stream.max_line)
    if stream.container == "zip":
        return _read_zip(stream, wanted, in_archive)
    if reader := markup_reader(stream.head):
        if any(wanted):
            raise NoLinks(f"{stream.name} is HTML or XML, and url_column and id_column are for tables and JSON.")
        return reader(stream)
    if _SCRIPT.match(stream.head):
        raise UsageError(f"{stream.name} is JavaScript; delete all up to the first = and save it as JSON.")
    return read_json(stream, wanted) or read_table(stream, wanted) or read_lines(stream, wanted)


def _read_zip(stream: Stream, wanted: WantedColumns, in_archive: bool) -> Iterator[Found]:
    source = stream.name
    try:
        with zipfile.ZipFile(stream.file) as archive:
            # zipfile unpacks the other methods without any bound.
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.infolist()):
                raise UsageError(f"{source} is packed by an unusual method; unpack it first.")
            names = archive.namelist()
            if "xl/workbook.xml" in names:
                yield from read_sheets(lambda: Xlsx(archive, source).sheets(), wanted, source)
            elif "mimetype" in names and archive.open("mimetype").read(len(_ODS_TYPE)) == _ODS_TYPE:
                yield from read_sheets(lambda: ods_sheets(archive, source), wanted, source)
            elif "mimetype" in names or "[Content_Types].xml" in names or "Index/Document.iwa" in names:
                raise NoLinks(f"{source} is a document of a kind that is not read; save it as text, CSV or xlsx.")
            elif in_archive:
                raise UsageError(f"{source} is an archive in an archive; unpack it first.")
            else:
                yield from _read_members(archive, wanted, source, stream.max_line)
    except UsageError:
        raise
    except (*DAMAGE, LookupError, RuntimeError, ValueError) as error:  # A password gives a RuntimeError.
        advice = "it may be cut short or have a password"
        raise UsageError(f"{source} is not a readable spreadsheet or zip archive; {advice}.") from error


def _read_members(archive: zipfile.ZipFile, wanted: WantedColumns, source: str, max_line: int) -> Iterator[Found]:
    """Each file of an export, by name. One that is no list of links counts as a skipped row."""
    refusal = None
    has_links = False
    for member in sorted(archive.infolist(), key=lambda each: each.filename):
        if member.is_dir() or _HIDDEN_FILE.search(member.filename):
            continue
        name = f"{source} ({shorten(one_line(member.filename), 100)})"
        try:
            with closing(Stream(archive.open(member), name, max_line)) as stream:
                for found in read_entries(stream, wanted, in_archive=True):
                    has_links = has_links or isinstance(found, Entry)
                    yield found
        except NoLinks as error:
            refusal = refusal or error
            yield Skipped(1, "a file of the archive that is no list of links")
    if refusal and not has_links:
        raise refusal
