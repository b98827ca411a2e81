"""Dates as machines and people write them, in many languages and calendars."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from previewbot.extraction.page.lazy import regex

_ENGLISH = "january february march april may june july august september october november december".split()  # noqa: SIM905
_PERSIAN = "فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند".split()  # noqa: SIM905
_CHEAP_MONTHS = {name[:length]: number for number, name in enumerate(_ENGLISH, 1) for length in (3, 9)}
_CHEAP_MONTHS |= {name: number for number, name in enumerate(_PERSIAN, 1)} | {"sept": 9, "mrz": 3, "jänner": 1}
# Tried after the page's own language, which is often not declared or declared wrongly.
_IN_LATIN_SCRIPT = "de es fr pt it nl pl tr cs id hu ro sv da nb fi".split()  # noqa: SIM905
_IN_OTHER_SCRIPTS = "ru uk el ar ar_SY hi th he".split()  # noqa: SIM905
_BUDDHIST_YEARS = range(2500, 2700)
_BUDDHIST_LEAD = 543
_PERSIAN_YEARS = range(1375, 1420)  # The Islamic calendar had passed these before sites dated their pages.
_PERSIAN_EPOCH = date(622, 3, 21)
ERAS = {"令和": 2018, "平成": 1988, "民國": 1911, "民国": 1911}  # The year before each one's first.

_ZONES = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "BRT": -3,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "WIB": 7,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
}
_MONTH_FIRST = ("", "en", "en-us")

# `\d` and int() both take the digits of any script.
_ANY_YEAR = regex(r"\d\d(?:\d\d|\.\d\d\.\d\d)|年")
_YEAR = r"(?P<y>\d{4})"
_DAY = r"(?P<d>\d{1,2})"
_MONTH = r"(?P<m>\d{1,2})"
_MONTH_NAME = r"(?P<m>[^\W\d_][^\s\d,/|()-]{1,13})"
_FORMS = tuple(
    regex(form, re.I)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?{_MONTH} ?[-/.月월] ?{_DAY}(?!\d)",
        rf"(?<!\d){_DAY}(?:st|nd|rd|th|er|º)?[-. ]{{0,2}}(?:de |of )?{_MONTH_NAME}[-., ]{{1,3}}(?:del? |[พค]\.ศ\. )?"
        rf"{_YEAR}(?!\d)",
        rf"\b{_MONTH_NAME} {_DAY}(?:st|nd|rd|th)?(?: ?[,.] ?| ){_YEAR}(?!\d)",
        rf"(?<![\d.]){_DAY}\u200f?(?P<mark>[-/.]) ?{_MONTH}\u200f?(?P=mark) ?{_YEAR}(?!\d)",  # Arabic adds U+200F.
        r"(?<![\d.])(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)(?!\d|\.\d)",
        rf"(?<!\d){_YEAR}\. {_MONTH_NAME} {_DAY}\.",  # Hungarian.
        rf"(?<!\d){_DAY} (?:tháng|thg) {_MONTH},? (?:năm )?{_YEAR}(?!\d)",
        rf"(?P<era>{'|'.join(ERAS)}) ?(?P<y>\d{{1,3}}) ?年 ?{_MONTH} ?月 ?{_DAY}",
    )
)
_CLOCK = regex(
    r"(?i)[T ,]{1,3}([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.[0-9]+)?)? ?([ap]m)? ?(?:GMT|UTC)?"
    r"(?:([-+])([0-9]{1,2}):?([0-9]{2})?|([A-Z]{3,4}))?"
)
_YEAR_LAST = regex(r"(\w{3}) +(\d{1,2}) (\d\d:\d\d:\d\d(?: \S+){0,2}) (\d{4})$")  # As Java and date(1) print.
_DIGITS_ONLY = regex(r"^((?:19|20)[0-9]{6})([0-9]{4}(?:[0-9]{2})?)$")


@lru_cache(maxsize=1024)
def month_number(name: str, language: str) -> int | None:
    key = _key(name)
    if key in _CHEAP_MONTHS:
        return _CHEAP_MONTHS[key]
    others = _IN_LATIN_SCRIPT if key < "\u0370" else _IN_OTHER_SCRIPTS  # Each language takes a megabyte.
    return next(filter(None, (_months(each).get(key) for each in (language, *others))), None)


def common_date(year: int, month: int, day: int) -> date:
    """Its year tells which calendar a date is in. Raises ValueError if there is no such day."""
    if year in _BUDDHIST_YEARS:
        return date(year - _BUDDHIST_LEAD, month, day)
    if year not in _PERSIAN_YEARS:
        return date(year, month, day)
    if not (1 <= month <= 12 and 1 <= day <= 31):
        raise ValueError("no such day")
    # Eight years in 33 are leap years, and the first six months have 31 days.
    before_year = 365 * (year - 1) + (8 * year + 21) // 33
    before_month = 30 * (month - 1) + min(month - 1, 6)
    return _PERSIAN_EPOCH + timedelta(days=before_year + before_month + day - 1)


def _key(name: str) -> str:
    return name.lower().replace(".", "")


@cache
def _months(language: str) -> dict[str, int]:
    from babel import Locale, UnknownLocaleError  # Each language's data takes some milliseconds to load.

    try:
        contexts = Locale.parse(language).months
    except (UnknownLocaleError, ValueError):
        return {}
    tables = [contexts[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    names = {_key(name): number for table in tables for number, name in table.items()}
    # People also abbreviate as they please. "Jui" could be two months.
    short = [(_key(name)[:3], number) for number, name in tables[0].items()]
    return {start: number for start, number in short if sum(start == other for other, _ in short) == 1} | names


class FoundDay(NamedTuple):
    day: datetime
    start: int
    end: int


def parse_moment(text: str, language: str = "") -> datetime | None:
    """A tag's value, in UTC. A time with no zone is taken as UTC."""
    text = _DIGITS_ONLY.sub(r"\1T\2", text.strip()[:100])
    try:
        if text.isascii() and text.isdigit() and len(text) in (10, 13) and text[0] == "1":
            return datetime.fromtimestamp(int(text[:10]), UTC)
        written = datetime.fromisoformat(text)
        day = common_date(written.year, written.month, written.day)
        return datetime.combine(day, written.time(), written.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        text = _YEAR_LAST.sub(r"\1 \2 \4 \3", text)
        found = find_day(text, language)
        return found.day + _time_of_day(text[found.end :]) if found else None


def find_day(text: str, language: str = "") -> FoundDay | None:
    """The first whole date in a text. The page's lower-case language tag settles 03/04/2020."""
    if not _ANY_YEAR.search(text):
        return None
    matches = sorted((match for form in _FORMS for match in form.finditer(text)), key=re.Match.start)
    for match in matches:
        if day := _day(match, language):
            return FoundDay(day, *match.span())
    return None


def _day(match: re.Match[str], language: str) -> datetime | None:
    parts = match.groupdict()
    year = int(parts["y"])
    if "era" in parts:
        year += ERAS[parts["era"]]
    elif len(parts["y"]) == 2:
        year += 2000
    if not 1000 <= year < 3000:
        return None
    day = int(parts["d"])
    month = int(parts["m"]) if parts["m"].isdecimal() else month_number(parts["m"], _primary(language)) or 0
    if parts.get("mark") in ("/", "-") and (month > 12 or (language in _MONTH_FIRST and day <= 12)):
        day, month = month, day
    try:
        return datetime.combine(common_date(year, month, day), time(), UTC)
    except ValueError:
        return None


def _primary(language: str) -> str:
    primary = language.replace("_", "-").partition("-")[0]
    return primary if len(primary) == 2 and primary.isascii() and primary.isalpha() else "en"


def _time_of_day(text: str) -> timedelta:
    clock = _CLOCK.match(text)
    if not clock:
        return timedelta()
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes, zone = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    offset = timedelta(hours=int(zone_hours or _ZONES.get(zone, 0)), minutes=int(zone_minutes or 0))
    return timedelta(hours=hour, minutes=int(minutes), seconds=int(seconds or 0)) + (offset if sign == "-" else -offset)
