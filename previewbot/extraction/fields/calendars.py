"""Month names, and the years of other calendars."""

from datetime import date, timedelta
from functools import cache, lru_cache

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
