"""The sheets of xlsx and ods files. Both are streamed, so an empty cell costs nothing, however far out it lies."""

import codecs
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, takewhile
from typing import NamedTuple

from previewbot.errors import UsageError
from previewbot.links.source import Found, NoLinks, WantedColumns, refuse_bomb
from previewbot.links.tables import MAX_COLUMNS, SAMPLE_ROWS, NumberedRow, TableLayout, find_header
from previewbot.links.tags import Tag, read_tags

_MAX_CELL_LENGTH = 32_767  # Excel's own limit.
_FORMULA = re.compile(r'HYPERLINK\(\s*"((?:[^"]|"")+)"\s*[,;)]', re.I)

Cells = dict[int, str]  # By column, from 0.

_MAX_SHARED_TEXT = 2**28
_MAX_LINK_BYTES = 2**27  # Roughly, for the links behind labels.
_PLACE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")

_LAST_ROW = 2**20
_MAX_SHEETS = 1000

_SAMPLE_CHARACTERS = 2**22


class Sheet(NamedTuple):
    name: str
    rows: Iterator[NumberedRow]


def read_sheets(open_sheets: Callable[[], Iterator[Sheet]], wanted: WantedColumns, source: str) -> Iterator[Found]:
    """Every sheet that has a column of links; failing that, those with links in their text."""
    refusal = None
    for whole_links_only in (True, False):
        has_links = False
        for number, sheet in enumerate(open_sheets()):
            sample, more = _sample(sheet.rows)
            place = f"{source} (sheet {sheet.name[:40]!r})" if number else source
            try:
                table = TableLayout(sample, find_header(sample, wanted), wanted, place, more)
            except NoLinks as error:
                refusal = refusal or (error if sample else None)
                continue
            if table.has_whole_links or not whole_links_only:
                has_links = True
                yield from table.read(chain(sample, sheet.rows))
        if has_links:
            return
    if refusal:
        raise refusal


def _sample(rows: Iterator[NumberedRow]) -> tuple[list[NumberedRow], bool]:
    """The first rows, and whether more may follow."""
    sample = []
    size = 0
    for row in rows:
        sample.append(row)
        size += sum(map(len, row[1]))
        if len(sample) == SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
            return sample, True
    return sample, False


def part_tags(archive: zipfile.ZipFile, path: str, source: str) -> Iterator[Tag]:
    """With the prefixes of names left out. Nothing if there is no such part."""
    if path not in archive.namelist():
        return
    about = archive.getinfo(path)
    refuse_bomb(about.compress_size, about.file_size, source)
    with archive.open(about) as part:
        chunks = codecs.iterdecode(iter(lambda: part.read(2**16), b""), "utf-8-sig", "replace")
        for tag in read_tags(chunks, source):
            yield tag._replace(name=tag.name.rpartition(":")[2]) if ":" in tag.name else tag


def cell_text(text: str, target: str | None) -> str:
    """A cell that shows a label gives the link behind it."""
    shows_link = text.startswith("http") and not text.endswith(("…", "..."))
    if target and target.lower().startswith("http") and not shows_link:
        return target[:_MAX_CELL_LENGTH]
    return text[:_MAX_CELL_LENGTH]


def filled_row(line: int, cells: Cells) -> Iterator[NumberedRow]:
    filled = [column for column, text in cells.items() if text]
    if filled:
        yield line, [cells.get(column, "") for column in range(max(filled) + 1)]


def formula_target(formula: str) -> str | None:
    link = _FORMULA.search(formula)
    return link[1].replace('""', '"') if link else None


class Xlsx:
    def __init__(self, archive: zipfile.ZipFile, source: str) -> None:
        self._archive = archive
        self._source = source
        self._link_bytes_left = _MAX_LINK_BYTES
        # Cells refer to a table of all text. As a list of strings it would take several times the room.
        self._shared = bytearray()
        self._shared_ends = array("I", [0])

    def sheets(self) -> Iterator[Sheet]:
        relations = self._relations("xl/workbook.xml")
        paths = {key: "xl/" + target.removeprefix("/").removeprefix("xl/") for key, target in relations.items()}
        self._read_shared(next((path for path in paths.values() if "sharedstrings" in path.lower()), ""))
        for sheet in self._elements("xl/workbook.xml", "sheet"):
            if sheet.get("state", "visible") == "visible":
                yield Sheet(sheet.get("name", ""), self._rows(paths[_relation_id(sheet)]))

    def _elements(self, path: str, name: str) -> Iterator[dict[str, str]]:
        for tag in part_tags(self._archive, path, self._source):
            if tag.name == name and tag.attributes:
                yield tag.attributes

    def _count_link(self, text: str) -> str:
        self._link_bytes_left -= len(text) + 250
        if self._link_bytes_left < 0:
            raise UsageError(f"{self._source} has too many links behind labels; save it as CSV, with the links shown.")
        return text

    def _relations(self, path: str) -> dict[str, str]:
        folder, _, name = path.rpartition("/")
        relations = self._elements(f"{folder}/_rels/{name}.rels", "Relationship")
        return {each["Id"][:100]: self._count_link(each["Target"]) for each in relations}

    def _read_shared(self, path: str) -> None:
        if path in self._archive.namelist() and self._archive.getinfo(path).file_size > _MAX_SHARED_TEXT:
            raise UsageError(f"{self._source} holds over {_MAX_SHARED_TEXT >> 20} MiB of text; save it as CSV.")
        text = last_run = ""
        for tag in part_tags(self._archive, path, self._source):
            if tag.attributes is not None:
                continue
            if tag.name == "t":
                text = (text + tag.text)[:_MAX_CELL_LENGTH]
                last_run = tag.text
            elif tag.name == "rPh":  # How the text is pronounced.
                text = text.removesuffix(last_run)
            elif tag.name == "si":
                self._shared += text.encode()
                self._shared_ends.append(len(self._shared))
                text = ""

    def _link_targets(self, path: str) -> dict[int, Cells]:
        """By row. They are listed behind the cells, so a sheet that has any is read twice."""
        self._link_bytes_left = _MAX_LINK_BYTES
        relations = self._relations(path)
        targets: dict[int, Cells] = defaultdict(dict)
        if any(target.lower().startswith("http") for target in relations.values()):
            for link in self._elements(path, "hyperlink"):
                place = _PLACE.match(link["ref"])
                target = relations.get(_relation_id(link))
                if place and target and _column(place[1]) < MAX_COLUMNS:
                    fragment = f"#{link['location']}" if link.get("location") else ""
                    targets[int(place[2])][_column(place[1])] = self._count_link(target + fragment)
        return targets

    def _rows(self, path: str) -> Iterator[NumberedRow]:
        targets = self._link_targets(path)
        line = 0
        column = -1
        cells: Cells = {}
        kind = text = formula = ""
        for name, attributes, content, _, _ in part_tags(self._archive, path, self._source):
            if attributes is not None:
                if name == "c":
                    place = _PLACE.match(attributes.get("r", ""))
                    column = _column(place[1]) if place else column + 1
                    kind = attributes.get("t", "n")
                    text = formula = ""
                elif name == "row":
                    line = int(attributes.get("r", line + 1))
                    column = -1
                    cells = {}
            elif name == "v":
                text = self._value(kind, content)
            elif name == "t":
                text = (text + content)[:_MAX_CELL_LENGTH]
            elif name == "f":
                formula = content
            elif name == "c" and column < MAX_COLUMNS:
                cells[column] = cell_text(text, formula_target(formula))
            elif name == "row":
                for at, target in targets.pop(line, {}).items():
                    cells[at] = cell_text(cells.get(at, ""), target)
                yield from filled_row(line, cells)
        for line in sorted(targets):  # Links on rows without any cell.
            yield from filled_row(line, {at: cell_text("", target) for at, target in targets[line].items()})

    def _value(self, kind: str, content: str) -> str:
        if kind == "s" and content:
            index = int(content)
            return self._shared[self._shared_ends[index] : self._shared_ends[index + 1]].decode()
        if kind == "n" and not content.isdigit():
            with suppress(ValueError):  # An id may be stored as 7.0 or 1.2E+11.
                number = float(content)
                return str(int(number) if number.is_integer() else number)
        return content


def _relation_id(attributes: dict[str, str]) -> str:
    return next((value for key, value in attributes.items() if key.endswith(":id")), "")


def _column(letters: str) -> int:
    """C is 2."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def ods_sheets(archive: zipfile.ZipFile, source: str) -> Iterator[Sheet]:
    """The visible ones. Each must be read before the next is asked for."""
    tags = part_tags(archive, "content.xml", source)
    hidden_styles: set[str] = set()
    style = ""
    for tag in tags:
        if tag.attributes is None:
            continue
        if tag.name == "style":
            style = tag.attributes.get("style:name", "")[:100]
        elif tag.attributes.get("table:display") == "false" and len(hidden_styles) < _MAX_SHEETS:
            hidden_styles.add(style)
        elif tag.name == "table" and tag.attributes.get("table:style-name") not in hidden_styles:
            yield Sheet(tag.attributes.get("table:name", ""), _rows(_inside(tag, tags)))


def _inside(element: Tag, tags: Iterator[Tag]) -> Iterator[Tag]:
    """It uses up the element's closing tag too."""
    return takewhile(lambda tag: tag.depth > element.depth, tags)


def _rows(tags: Iterator[Tag]) -> Iterator[NumberedRow]:
    line = 1
    for tag in tags:
        if tag.name == "table-row" and tag.attributes is not None:
            cells = _cells(_inside(tag, tags))
            end = line + int(tag.attributes.get("table:number-rows-repeated", 1))
            if cells:
                for repeat in range(line, min(end, _LAST_ROW + 1)):
                    yield from filled_row(repeat, cells)
            line = end


def _cells(tags: Iterator[Tag]) -> Cells:
    cells: Cells = {}
    column = 0
    for tag in tags:
        if tag.attributes is not None:
            end = column + int(tag.attributes.get("table:number-columns-repeated", 1))
            if text := _text(_inside(tag, tags), tag.attributes.get("table:formula", "")):
                cells |= dict.fromkeys(range(max(column, 0), min(end, MAX_COLUMNS)), text)
            column = end
    return cells


def _text(tags: Iterator[Tag], formula: str) -> str:
    target = formula_target(formula)
    text = ""
    for tag in tags:
        text = (text + tag.text)[:_MAX_CELL_LENGTH]
        if tag.name == "annotation":
            for _ in _inside(tag, tags):
                pass
        elif tag.name == "p":
            text += "\n"
        elif tag.name == "a" and tag.attributes:
            target = target or tag.attributes.get("xlink:href")
    return cell_text(text.strip(), target)
