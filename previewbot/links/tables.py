"""Rows of cells, from delimited text or a worksheet: find the header, then the link of each row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from previewbot.items import Link
from previewbot.links.columns import Column, Name, judge_name, named_column, row_id, url_column
from previewbot.links.find import cell_url, line_url, trim, whole_url
from previewbot.links.source import NO_LINK, Found, Skipped, Wanted

SAMPLE_ROWS = 300
_TITLE_ROWS = 50
_MOST_COLUMNS = 1000
_RULE = re.compile(r"[\s+:=|─-╿-]*|\(\d+ \w+\)|sep=.?")  # Blank rows, borders, psql's footer and Excel's hint.
_LABEL = re.compile(r"#|(?!.*\d:\d)[\W_]{0,3}[^\W\d_](?:[^\s:]*\s?){0,5}:?")

Row = tuple[int, list[str]]  # Its line, and its cells.


class Header(NamedTuple):
    line: int
    names: list[str]
    named: bool  # One of the names says that its column holds the links.


def is_filler(cells: list[str]) -> bool:
    """A comment, a border or a blank row."""
    text = trim("".join(cells))
    return text.startswith("#") or bool(_RULE.fullmatch(text))


def find_header(rows: Sequence[Row], wanted: Wanted) -> Header | None:
    """The row of names. Titles, comments and blank rows may stand above it."""
    named, plain = [], []
    for at, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        names = [trim(cell) for cell in cells[:_MOST_COLUMNS]]
        if any("://" in name for name in names):
            continue
        filled = list(filter(None, names))
        for column, name in enumerate(names):
            if name and (name.casefold() == (wanted.url or "").casefold() or names_links(name)):
                above, below = _links_in(rows[:at], column), _links_in(rows[at + 1 : at + _TITLE_ROWS], column)
                if below > above or (not above and not any(_has_link(row) for _, row in rows[:at])):
                    named.append(((below > 0, len(filled), line), Header(line, names, True)))
        labels = sum(len(name) < 60 and bool(_LABEL.fullmatch(name)) for name in filled)
        if labels > 1 and labels > 0.75 * len(filled) and not any(_has_link(row) for _, row in rows[: at + 1]):
            plain.append(((True, len(filled), -line), Header(line, names, False)))
    # A title such as "Links" loses to the fuller row of names under it.
    return max(named + plain, key=lambda pair: (pair[0][:2], pair[1].named, pair[0]), default=(0, None))[1]


def names_links(name: str) -> bool:
    return len(name) < 40 and name.count(" ") < 3 and name[0] != "#" and judge_name(name) <= Name.COMPOUND


class Table:
    """The layout that a table's first rows show."""

    def __init__(self, sample: Sequence[Row], header: Header | None, wanted: Wanted, source: str, more: bool) -> None:
        self.header_line, names = (header.line, header.names) if header else (0, [])
        body = [cells for line, cells in sample if line > self.header_line and not _is_comment(cells)]
        self.width = len(names) or min(max(map(len, body), default=1), _MOST_COLUMNS)
        widest = min(max(map(len, body), default=0), _MOST_COLUMNS)
        # Past a header's end lie only the overflow of unquoted commas, or the links of a short header.
        count = self.width if header and header.named else max(self.width, widest)
        columns = [
            Column(
                names[at] if at < len(names) and names[at] and names[at] not in names[:at] else str(at + 1),
                [cells[at] if at < len(cells) else "" for cells in body],
            )
            for at in range(count)
        ]
        self.url_at = url_column(columns, wanted.url, source, more)
        self.id_at = None if wanted.id is None else named_column(columns, wanted.id, source)
        self.url_values = columns[self.url_at].values

    def read(self, rows: Iterable[Row | Skipped], separator: str = "") -> Iterator[Found]:
        url_at, id_at, width = self.url_at, self.id_at, self.width
        for row in rows:
            if isinstance(row, Skipped):
                yield row
                continue
            line, cells = row
            if line <= self.header_line:
                if line < self.header_line and not is_filler(cells):
                    yield Skipped(line, "above the header")
                continue
            url = cell_url(cells[url_at]) if len(cells) == width > url_at else self._ragged_url(cells, separator)
            if url and not _is_comment(cells):
                yield Link(line, row_id(cells[id_at]) if id_at is not None and id_at < len(cells) else None, url)
            elif not is_filler(cells):
                yield Skipped(line, NO_LINK)

    def _ragged_url(self, cells: list[str], separator: str) -> str | None:
        """In a table typed by hand, a separator inside a title or a link is not quoted."""
        at, extra = self.url_at, len(cells) - self.width
        if len(cells) == 1:  # A link pasted under the table, or the prose around a Markdown one.
            return line_url(trim(cells[0])) if "|" in separator or at == 0 else whole_url(trim(cells[0]))
        if extra > 0 and self.header_line:
            joined = trim(separator.join(cells[at : at + extra + 1])).rstrip(separator)
            if joined.count("://") == 1 and whole_url(joined):
                return joined
        return next(filter(None, map(cell_url, cells[at : at + max(extra, 0) + 1])), None)


def _is_comment(cells: list[str]) -> bool:
    """A row that starts with a number or a hashtag (#12, #maps) is not one."""
    return bool(cells) and cells[0].startswith(("# ", "#http", "##"))


def _has_link(cells: list[str]) -> bool:
    return not _is_comment(cells) and any(whole_url(trim(cell)) for cell in cells[:_MOST_COLUMNS] if "/" in cell)


def _links_in(rows: Sequence[Row], column: int) -> int:
    return sum(bool(cell_url(cells[column])) for _, cells in rows if column < len(cells) and not _is_comment(cells))
