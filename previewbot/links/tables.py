"""Rows of cells, from delimited text, a worksheet or Parquet: find the header, then the link of each row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any, NamedTuple

from previewbot.errors import UsageError
from previewbot.links.columns import Column, NameKind, classify_name, named_column, row_id, url_column
from previewbot.links.find import cell_url, line_url, trim, whole_url
from previewbot.links.source import NO_LINK, Entry, Found, Skipped, WantedColumns, refuse_bomb, too_long

SAMPLE_ROWS = 300
_TITLE_ROWS = 50
MAX_COLUMNS = 1000
_RULE = re.compile(r"[\s+:=|─-╿-]*|\(\d+ \w+\)|sep=.?")  # Blank rows, borders, psql's footer and Excel's hint.
_LABEL = re.compile(r"#|(?!.*\d:\d)[\W_]{0,3}[^\W\d_](?:[^\s:]*\s?){0,5}:?")

NumberedRow = tuple[int, list[str]]  # Its line, and its cells.

_SAMPLE_CHARACTERS = 2000  # Of each value.


class Header(NamedTuple):
    line: int
    names: list[str]
    named: bool  # One of the names says that its column holds the links.


class _HeaderCandidate(NamedTuple):
    """A row that may be the header. The greatest wins."""

    links_below: bool
    width: int  # A title such as "Links" loses to the fuller row of names under it.
    named: bool
    order: int  # The last of the rows that name the links, or the first of the others.
    header: Header


def is_filler(cells: list[str]) -> bool:
    """A comment, a border or a blank row."""
    text = trim("".join(cells))
    return text.startswith("#") or bool(_RULE.fullmatch(text))


def find_header(rows: Sequence[NumberedRow], wanted: WantedColumns) -> Header | None:
    """The row of names. Titles, comments and blank rows may stand above it."""
    candidates = []
    for at, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        names = [trim(cell) for cell in cells[:MAX_COLUMNS]]
        if any("://" in name for name in names):
            continue
        filled = [name for name in names if name]
        links_before = any(_has_link(row) for _, row in rows[:at])
        for column, name in enumerate(names):
            if name and names_links(name, wanted):
                above = _links_in(rows[:at], column)
                below = _links_in(rows[at + 1 : at + _TITLE_ROWS], column)
                if below > above or not (above or links_before):
                    candidates.append(_HeaderCandidate(below > 0, len(filled), True, line, Header(line, names, True)))
        labels = sum(len(name) < 60 and bool(_LABEL.fullmatch(name)) for name in filled)
        if labels > 1 and labels > 0.75 * len(filled) and not links_before and not _has_link(cells):
            candidates.append(_HeaderCandidate(True, len(filled), False, -line, Header(line, names, False)))
    return max(candidates).header if candidates else None


def names_links(name: str, wanted: WantedColumns) -> bool:
    if name.casefold() == (wanted.url or "").casefold():
        return True
    return len(name) < 40 and name.count(" ") < 3 and name[0] != "#" and classify_name(name) <= NameKind.COMPOUND


class TableLayout:
    """The layout that a table's first rows show."""

    def __init__(
        self, sample: Sequence[NumberedRow], header: Header | None, wanted: WantedColumns, source: str, more: bool
    ) -> None:
        self.header_line = header.line if header else 0
        names = header.names if header else []
        body = [cells for line, cells in sample if line > self.header_line and not _is_comment(cells)]
        self.width = len(names) or min(max(map(len, body), default=1), MAX_COLUMNS)
        widest = min(max(map(len, body), default=0), MAX_COLUMNS)
        # Past a header's end lie only the overflow of unquoted commas, or the links of a short header.
        count = self.width if header and header.named else max(self.width, widest)
        columns = [Column(_column_name(names, at), [_cell(cells, at) for cells in body]) for at in range(count)]
        self.url_at = url_column(columns, wanted.url, source, more)
        self.id_at = None if wanted.id is None else named_column(columns, wanted.id, source)
        self.has_whole_links = any(whole_url(trim(value)) for value in columns[self.url_at].values)
        self._find_url = columns[self.url_at].url_finder()

    def read(self, rows: Iterable[NumberedRow | Skipped], separator: str = "") -> Iterator[Found]:
        """Without a separator the rows are a sheet's, which has every cell in its place."""
        for row in rows:
            if isinstance(row, Skipped):
                yield row
                continue
            line, cells = row
            if line <= self.header_line:
                if line < self.header_line and not is_filler(cells):
                    yield Skipped(line, "above the header")
                continue
            if len(cells) == self.width > self.url_at or not separator:
                text = _cell(cells, self.url_at)
                url = self._find_url(text)
            else:
                url, text = self._ragged_url(cells, separator)
            if url and not _is_comment(cells):
                yield Entry(line, None if self.id_at is None else row_id(_cell(cells, self.id_at)), url, text)
            elif not is_filler(cells):
                yield Skipped(line, NO_LINK)

    def _ragged_url(self, cells: list[str], separator: str) -> tuple[str | None, str]:
        """The link, and the text around it. In a table typed by hand, a separator inside a cell is not quoted."""
        at = self.url_at
        extra = len(cells) - self.width
        if len(cells) == 1:  # A link pasted under the table, or the prose around a Markdown one.
            line = trim(cells[0])
            return line_url(line) if "|" in separator or at == 0 else whole_url(line), line
        if extra > 0 and self.header_line:
            joined = trim(separator.join(cells[at : at + extra + 1])).rstrip(separator)
            if joined.count("://") == 1 and whole_url(joined):
                return joined, joined
        pieces = cells[at : at + max(extra, 0) + 1]
        return next(filter(None, map(self._find_url, pieces)), None), "\n".join(pieces)


def _column_name(names: list[str], at: int) -> str:
    """Its number, if it has no name of its own."""
    name = _cell(names, at)
    return name if name and name not in names[:at] else str(at + 1)


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def _is_comment(cells: list[str]) -> bool:
    """A row that starts with a number or a hashtag (#12, #maps) is not one."""
    return bool(cells) and cells[0].startswith(("# ", "#http", "##"))


def _has_link(cells: list[str]) -> bool:
    return not _is_comment(cells) and any(whole_url(trim(cell)) for cell in cells[:MAX_COLUMNS] if "/" in cell)


def _links_in(rows: Sequence[NumberedRow], column: int) -> int:
    return sum(bool(cell_url(cells[column])) for _, cells in rows if column < len(cells) and not _is_comment(cells))


def read_parquet(file: IO[bytes], wanted: WantedColumns, source: str, max_line: int) -> Iterator[Found]:
    """A row's line is its number, from 1."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise UsageError(f"{source} is a Parquet file; install previewbot[parquet], or save it as CSV.") from None
    try:
        metadata = pyarrow.parquet.read_metadata(file)
        # A value that many rows share stays one value, and a column is read a page at a time.
        shared = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
        table = pyarrow.parquet.ParquetFile(
            file, metadata=metadata, read_dictionary=shared, buffer_size=2**16, pre_buffer=False
        )
        names = [name for at, name in enumerate(shared) if not metadata.schema.column(at).max_repetition_level]
        yield from _links(table, names, wanted, source, max_line)
    except (pyarrow.ArrowException, OSError, UnicodeError):
        raise UsageError(f"{source} is not a readable Parquet file; it may be cut short.") from None


def _links(table: Any, names: list[str], wanted: WantedColumns, source: str, max_line: int) -> Iterator[Found]:
    columns = []
    for name in names:
        first = islice(_values(table, name, source), SAMPLE_ROWS)
        columns.append(Column(name, [text[:_SAMPLE_CHARACTERS] for text in first]))
    links = columns[url_column(columns, wanted.url, source, table.metadata.num_rows > SAMPLE_ROWS)]
    ids = None if wanted.id is None else _values(table, names[named_column(columns, wanted.id, source)], source)
    find_url = links.url_finder()
    for line, text in enumerate(_values(table, links.name, source), 1):
        identifier = row_id(next(ids)[:max_line]) if ids else None
        if len(text) > max_line:
            yield too_long(line, max_line)
        elif url := find_url(text):
            yield Entry(line, identifier, url, text)
        else:
            yield Skipped(line, NO_LINK)


def _values(table: Any, name: str, source: str) -> Iterator[str]:
    for number in range(table.num_row_groups):
        group = table.metadata.row_group(number)
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.path_in_schema == name:
                refuse_bomb(chunk.total_compressed_size, chunk.total_uncompressed_size, source)
        for batch in table.iter_batches(SAMPLE_ROWS, [number], [name], use_threads=False):
            yield from (_text(value.as_py()) for value in batch.column(0))


def _text(value: object) -> str:
    while isinstance(value, dict):  # A field of a struct.
        value = next(iter(value.values()))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
