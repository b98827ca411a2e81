"""JSON of any shape as flat records, from a stream of parser events.

Each element of an array is a record, one level below the record that holds the array. Nested objects
give dotted keys (`author.url`).
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from previewbot.links.columns import Name, judge_name

Event = tuple[str, Any]

_MOST_KEYS = 1000
_DEEPEST = 200
_ID_KEY = re.compile(r"[0-9]+|(?=.*[0-9])[0-9a-fA-F-]{16,}")
_BRANCHES = frozenset({"children", "Children", "folders", "subfolders"})


class TooDeep(ValueError):
    pass


class Record:
    __slots__ = ("fields", "is_folder", "kind", "level", "line")

    def __init__(self, line: int, level: int, kind: str) -> None:
        self.line, self.level, self.kind = line, level, kind  # `kind` is the key of its array.
        self.fields: dict[str, Any] = {}
        self.is_folder = False


class Flattener:
    """Gives each record when it closes, so that memory does not grow with the document."""

    def __init__(self) -> None:
        # For each open container: its record, the prefix of its keys or the key of the array, and its role.
        self._open: list[tuple[Record, str, str]] = [(Record(0, -1, ""), "", "array")]
        self._key = ""

    def feed(self, events: Iterable[Event], line: int) -> list[Record]:
        done = []
        stack, key = self._open, self._key
        record, path, role = stack[-1]
        for event, value in events:
            if event == "map_key":
                key = value
            elif event == "end_map" or event == "end_array":
                if stack.pop()[2] == "record":
                    done.append(record)
                record, path, role = stack[-1]
            elif event == "start_map" or event == "start_array":
                if len(stack) > _DEEPEST:
                    raise TooDeep("nested too deeply")
                record, path, role = frame = _enter(record, path, role, key, event == "start_map", line)
                stack.append(frame)
            elif role == "array" or (role != "pieces" and key[:1].isdigit() and _ID_KEY.fullmatch(key)):
                if event == "string":
                    done.append(element := _element(record, path, line))
                    element.fields[_value_key(path)] = value
            elif role == "pieces":
                if event == "string" and len(record.fields[path]) < 2**16 and (key != "type"):
                    record.fields[path] += f" {value}"
                key = ""
            elif len(record.fields) < _MOST_KEYS:
                record.fields[path + key] = value
        self._key = key
        return done


def _enter(record: Record, path: str, role: str, key: str, is_object: bool, line: int) -> tuple[Record, str, str]:
    if role == "pieces":
        return record, path, role
    if role == "array" or _ID_KEY.fullmatch(key):  # {"17": {…}, "18": {…}} is an array in all but name.
        return (_element(record, path, line), _prefix(path), "record") if is_object else (record, path, "array")
    if is_object:
        return record, f"{path}{key[:100]}."[-300:], "object"
    if key == "text":  # Telegram splits a message into plain and marked-up pieces.
        record.fields[path + key] = ""
        return record, path + key, "pieces"
    return record, path + key, "array"


def _element(holder: Record, array: str, line: int) -> Record:
    kind = array.rstrip(".").rpartition(".")[2]
    if kind in _BRANCHES or (kind and kind == holder.kind):
        holder.is_folder = True  # A tree's bookmarks are of one level, however deep their folders.
        return Record(line, holder.level, kind)
    return Record(line, holder.level + 1, kind)


def _prefix(array: str) -> str:
    """What lies in `images` or `embeds` says so in its keys."""
    prefix = array.rstrip(".") + "."
    return prefix if array and judge_name(prefix) is Name.ASIDE else ""


def _value_key(array: str) -> str:
    """Arrays whose names say nothing, as in {"work": […], "home": […]}, make one column together."""
    name = array.rstrip(".")
    return "" if judge_name(name) is Name.UNKNOWN else name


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
