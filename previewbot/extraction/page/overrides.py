"""What a user changed through settings: rules, graders, weights and patterns."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from previewbot.extraction.page.patterns import PATTERNS


class RowChange(NamedTuple):
    """One row of a table, replaced, added (first, unless `before` names a row) or, with no path, removed."""

    table: str
    name: str
    path: str | None
    before: str | None = None


@dataclass(frozen=True)
class Overrides:
    rules: tuple[RowChange, ...] = ()
    graders: tuple[RowChange, ...] = ()
    weights: tuple[tuple[str, str, float], ...] = ()  # Table, grader, weight.
    patterns: tuple[tuple[str, str], ...] = ()

    def pattern(self, name: str) -> re.Pattern[str]:
        return _pattern(name, self.patterns)


def changed(
    table: str, rows: Mapping[str, Callable[..., Any]], changes: tuple[RowChange, ...]
) -> Mapping[str, Callable[..., Any]]:
    """The rows of a table after a user's changes."""
    if not changes:
        return rows
    functions, names = dict(rows), list(rows)
    first = 0
    for change in changes:
        if change.table != table:
            continue
        if change.path is None:
            del functions[change.name]
            continue
        functions[change.name] = load(change.path)
        if change.before:
            names = [name for name in names if name != change.name]
            names.insert(names.index(change.before), change.name)
        elif change.name not in names:
            names.insert(first, change.name)
            first += 1
    return {name: functions[name] for name in names if name in functions}


@cache
def load(path: str) -> Any:
    return resolve_name(path)


@cache
def _pattern(name: str, replaced: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
    own = dict(replaced).get(name)
    # Ignoring case is slow, and needless for our own patterns.
    return re.compile(own.replace("{default}", PATTERNS[name]), re.I) if own else re.compile(PATTERNS[name])
