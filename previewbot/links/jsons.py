"""JSON documents and JSON Lines, streamed as flat records.

Each element of an array is a record, one level below the record that holds the array. Nested objects
give dotted keys (`author.url`).
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from previewbot.errors import UsageError
from previewbot.links.columns import Column, NameKind, classify_name, named_column, row_id, url_column
from previewbot.links.find import cell_url, trim
from previewbot.links.source import NO_LINK, Entry, Found, NoLinks, Skipped, WantedColumns, too_long
from previewbot.links.stream import Stream, line_pieces

Event = tuple[str, Any]

_MAX_KEYS = 1000
_MAX_DEPTH = 200
_MAX_BUFFERED = 2**25  # Characters in the records that are open at one time.
_MAX_KEY_LENGTH = 100
_ID_KEY = re.compile(r"[0-9]+|(?=.*[0-9])[0-9a-fA-F-]{16,}")
_BRANCHES = frozenset({"children", "Children", "folders", "subfolders"})

# Not "[09:01] mira", "[1] a footnote" or "[a label](link)".
_DOCUMENT = re.compile(
    r'\s*+(?:\[\s*+)*+(?:\{\s*["}]|(?<=[\[\s])(?:"(?:[^"\\\n]|\\.)*+"\s*(?:,|\](?![(\[]))|\d+\s*,\s*"))'
)
_PREAMBLE = re.compile(r"\s*+(?:```\w*\n|(?:(?:#|// |/\*).*\n)++)\s*+(?=[\[{])")
_MAX_VALUE_LENGTH = 2**22
_SAMPLE_VALUES = 300
_WRAPPER_LEVEL = 100  # The `url` or `next` of the object around a list is about the list.
_parse = json.JSONDecoder(strict=False, parse_float=str).decode  # Unlike orjson, it takes NaN and ids of any size.


class TooLarge(ValueError):
    pass


@dataclass(slots=True)
class JsonRecord:
    line: int
    level: int
    kind: str  # The key of its array.
    fields: dict[str, Any]
    size: int = 0
    is_folder: bool = False


class _Container(NamedTuple):
    """An object or an array that is open."""

    record: JsonRecord
    path: str  # The prefix of an object's keys, or the key of an array.
    role: Literal["record", "object", "array", "pieces"]


class Flattener:
    """Gives each record when it closes, so that memory does not grow with the document."""

    def __init__(self, one_line: bool) -> None:
        # In JSON Lines and in an array, an outermost object is a row; otherwise it is the whole file.
        self._has_rows = one_line
        self._open = [_Container(JsonRecord(0, -1, "", {}), "", "array")]
        self._key = ""
        self._held = 0

    def feed(self, events: Iterable[Event], line: int) -> list[JsonRecord]:
        done = []
        for event, value in events:
            if event == "map_key":
                self._key = value[:_MAX_KEY_LENGTH]
            elif event == "end_map" or event == "end_array":
                record, _, role = self._open.pop()
                if role == "record":
                    self._held -= record.size
                    done.append(record)
            elif event == "start_map" or event == "start_array":
                if len(self._open) > _MAX_DEPTH:
                    raise TooLarge("is nested too deeply")
                if len(self._open) == 1 and event == "start_array":
                    self._has_rows = True
                self._open.append(_enter(self._open[-1], self._key, event == "start_map", line))
            elif element := self._add(value, line):
                done.append(element)
        return done

    def _add(self, value: Any, line: int) -> JsonRecord | None:
        """A string in an array is a record of its own."""
        record, path, role = self._open[-1]
        key = self._key
        if role == "pieces":
            if isinstance(value, str) and len(record.fields[path]) < 2**16 and key != "type":
                self._set(record, path, f"{record.fields[path]} {value}")
            self._key = ""
        elif role == "array" or (key[:1].isdigit() and _ID_KEY.fullmatch(key)):
            if isinstance(value, str):
                element = _element(record, path, line)
                in_row = self._has_rows or record.level > 0
                element.fields[_value_key(path, in_row)] = value
                return element
        elif len(record.fields) < _MAX_KEYS:
            self._set(record, path + key, value)
        return None

    def _set(self, record: JsonRecord, key: str, value: Any) -> None:
        record.fields[key] = value
        size = len(value if isinstance(value, str) else str(value))
        record.size += size
        self._held += size
        if self._held > _MAX_BUFFERED:
            raise TooLarge(f"has a JSON record of over {_MAX_BUFFERED >> 20} MiB")


def _enter(outer: _Container, key: str, is_object: bool, line: int) -> _Container:
    record, path, role = outer
    if role == "pieces":
        return outer
    if role == "array" or _ID_KEY.fullmatch(key):  # {"17": {…}, "18": {…}} is an array in all but name.
        if is_object:
            return _Container(_element(record, path, line), _prefix(path), "record")
        return _Container(record, path, "array")
    if is_object:
        return _Container(record, f"{path}{key}."[-300:], "object")
    if key == "text" and len(record.fields) < _MAX_KEYS:  # Telegram splits a message into plain and marked-up pieces.
        record.fields[path + key] = ""
        return _Container(record, path + key, "pieces")
    return _Container(record, path + key, "array")


def _element(holder: JsonRecord, array: str, line: int) -> JsonRecord:
    kind = array.rstrip(".").rpartition(".")[2]
    if kind in _BRANCHES or (kind and kind == holder.kind):
        holder.is_folder = True  # A tree's bookmarks are of one level, however deep their folders.
        return JsonRecord(line, holder.level, kind, {})
    return JsonRecord(line, holder.level + 1, kind, {})


def _prefix(array: str) -> str:
    """What lies in `images` or `embeds` says so in its keys."""
    prefix = array.rstrip(".") + "."
    return prefix if array and classify_name(prefix) is NameKind.SECONDARY else ""


def _value_key(array: str, in_row: bool) -> str:
    """A file's own arrays, as in {"work": […], "home": […]}, make one column together. A row's are one each."""
    name = array.rstrip(".")
    return "" if classify_name(name) is NameKind.UNKNOWN and not in_row else name


def events_of(value: Any) -> Iterator[Event]:
    """The events of a value that is already parsed."""
    if isinstance(value, dict):
        yield "start_map", None
        for key, each in value.items():
            yield "map_key", key
            yield from events_of(each)
        yield "end_map", None
    elif isinstance(value, list):
        yield "start_array", None
        for each in value:
            yield from events_of(each)
        yield "end_array", None
    else:
        yield "string" if isinstance(value, str) else "scalar", value


def read_json(stream: Stream, wanted: WantedColumns) -> Iterator[Found] | None:
    """None if the text is not JSON."""
    lines = stream.head_lines()
    if _is_json_lines(lines):
        layout = _JsonLayout(_line_records(lines, stream.max_line), wanted, stream, one_document=False)
        return layout.read(_line_records(stream.lines(), stream.max_line, layout.is_flat()))
    preamble = _PREAMBLE.match(stream.head)
    if preamble and _DOCUMENT.match(stream.head[preamble.end() :]):  # As text it would give every key's link.
        raise UsageError(f"{stream.name} has a comment or a code fence above its JSON; delete that and save it again.")
    if not _DOCUMENT.match(stream.head) or stream.head.lstrip()[0] not in "[{":
        return None
    sample: list[JsonRecord] = []
    try:
        sample.extend(_document_records([stream.head], stream, whole=stream.complete))
    except UsageError:
        if not any(cell_url(value) for record in sample for value in record.fields.values()):
            raise
    layout = _JsonLayout(sample, wanted, stream, one_document=stream.head.lstrip()[0] == "{")
    return layout.read(_document_records(stream.chunks(), stream, whole=True))


def _is_json_lines(lines: list[str]) -> bool:
    first = [line for raw in lines[:50] if (line := trim(raw)) and line[0] != "#"]
    if len(first) < 2:
        return False
    opens_document = first[0] in ("[", "{") or (first[0].startswith("[{") and not first[0].endswith("]"))
    if opens_document:
        return False
    parsed = 0
    for line in first:
        with suppress(ValueError, RecursionError):
            if line[0] in "[{" and _parse(line.rstrip(",")):
                parsed += 1
    return 2 * parsed >= len(first)


def _line_records(lines: Iterable[str | None], limit: int, flat: bool = False) -> Iterator[JsonRecord | Skipped]:
    """With `flat`, only the keys of each line's own object are needed, and the rest is not walked."""
    for number, raw in enumerate(lines, 1):
        if raw is None:
            yield too_long(number, limit)
        elif (line := trim(raw)) and line[0] != "#":
            try:
                value = _parse(line.rstrip(","))
                if flat and isinstance(value, dict):
                    yield JsonRecord(number, 0, "", value)
                else:
                    yield from Flattener(one_line=True).feed(events_of(value), number)
            except (ValueError, RecursionError):
                yield Skipped(number, "not valid JSON")


def _document_records(chunks: Iterable[str], stream: Stream, whole: bool) -> Iterator[JsonRecord]:
    import ijson

    events: list[Any] = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    flattener = Flattener(one_line=False)
    line = 1
    held = 0  # Characters sent since the parser last gave anything back.
    try:
        for chunk in chunks:
            for piece in line_pieces(chunk):
                parser.send(piece.encode())
                held += len(piece)
                if events:
                    yield from flattener.feed(events, line)
                    events.clear()
                    held = 0
                elif held > _MAX_VALUE_LENGTH:
                    raise UsageError(
                        f"{stream.name} has a JSON value of over {_MAX_VALUE_LENGTH >> 20} MiB at line {line}."
                    )
                line += piece[-1] == "\n"
        if whole:
            parser.close()
    except TooLarge as error:
        raise UsageError(f"{stream.name} {error} at line {line}.") from None
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        with suppress(TooLarge):
            yield from flattener.feed(events, line)
        cause = re.sub(r"^b?['\"]?\w+ error: ", "", str(error)).split("\n")[0].split("\\n")[0].rstrip(".")
        raise UsageError(f"{stream.name} is not valid JSON at line {line}: {cause}.") from None
    finally:
        with suppress(ijson.JSONError, ValueError, ArithmeticError):
            parser.close()


class _JsonLayout:
    """The level and the key at which the first records keep their links."""

    def __init__(
        self, sample: Iterable[JsonRecord | Skipped], wanted: WantedColumns, stream: Stream, one_document: bool
    ) -> None:
        records = [record for record in sample if isinstance(record, JsonRecord)]
        wrapped = one_document and sum(each.level == 0 for each in records) <= 1
        columns = _columns(records, wrapped)
        if not columns:
            raise NoLinks(f"{stream.name} holds no http(s) link.")
        # The user may name one of the arrays of plain values, which have no key.
        names_array = any(each.kind == wanted.url and "" in each.fields for each in records)
        self._array = wanted.url if names_array else None
        chosen = url_column(list(columns.values()), "" if names_array else wanted.url, stream.name, not stream.complete)
        self._level, self._url = list(columns)[chosen]
        self._find_url = columns[self._level, self._url].url_finder()
        beside = [column for (level, _), column in columns.items() if level == self._level]
        self._id = None if wanted.id is None else beside[named_column(beside, wanted.id, stream.name)].name
        self._kinds = {each.kind for each in records if each.level == self._level and self._url in each.fields}

    def is_flat(self) -> bool:
        """The keys to read are all the outermost object's own."""
        keys = [key for key in (self._url, self._id) if key is not None]
        return self._level == 0 and all(key and "." not in key for key in keys)

    def read(self, records: Iterable[JsonRecord | Skipped]) -> Iterator[Found]:
        for record in records:
            if isinstance(record, Skipped):
                yield record
            elif record.level == self._level and self._array in (None, record.kind):
                text = record.fields.get(self._url)
                if url := self._find_url(text):
                    value = None if self._id is None else record.fields.get(self._id)
                    yield Entry(record.line, None if value is None else row_id(str(value)), url, str(text))
                elif record.kind in self._kinds and not record.is_folder:
                    yield Skipped(record.line, NO_LINK)


def _columns(records: list[JsonRecord], wrapped: bool) -> dict[tuple[int, str], Column]:
    """By level and key."""
    columns: dict[tuple[int, str], Column] = {}
    for record in records:
        level = _WRAPPER_LEVEL if wrapped and record.level == 0 else record.level
        for key, value in record.fields.items():
            if (record.level, key) not in columns:
                columns[record.level, key] = Column(key, [], level, key.count("."))
            values = columns[record.level, key].values
            if isinstance(value, str) and (len(values) < _SAMPLE_VALUES or "://" in value):
                values.append(value)
    return columns
