"""When the page was published. No date is better than a guess."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from previewbot.extract.cleaning import text_of
from previewbot.extract.page import Page
from previewbot.extract.rules import Rules, first_usable, json_ld, meta
from previewbot.extract.timestamps import parse_moment
from previewbot.items import TIME_FORMAT


def microdata(page: Page) -> Iterator[str]:
    for element in islice(page.itemprops("datepublished"), 5):
        yield element.get("content") or element.get("datetime") or text_of(element)


PUBLISHED_AT: Rules = {
    "article:published_time": meta("article:published_time"),
    "json-ld": json_ld("datePublished"),
    "microdata": microdata,
}


def find_published_at(page: Page) -> str | None:
    moment, _ = first_usable(page, "published_at", PUBLISHED_AT, _moment)
    return moment.strftime(TIME_FORMAT) if moment else None


def _moment(value: object) -> datetime | None:
    return parse_moment(value) if isinstance(value, str) else None
