"""The places where markup keeps a picture's address."""

from collections.abc import Iterator
from itertools import islice

from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.parsing import Element

BACKDROP_TAGS = ("div", "section", "header", "figure", "span", "li", "a")
PICTURE_FILE = regex(r"(?i)\.(?:jpe?g|png|webp|avif|gif)(?![a-z])")

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-url", "data-img", "data-echo")
_LAZY_SOURCE_SETS = ("data-srcset", "data-lazy-srcset")
_LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "data-bg-image")
# A URL may hold commas, so only a comma after it or after its descriptor ends an entry.
_SOURCE_SET_ENTRY = regex(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(?:([0-9]{1,5}(?:\.[0-9]+)?)[wx])?[^,]*+)")
_CSS_BACKGROUND = regex(r"""(?i)background(?:-image)?\s*+:[^;]{0,300}?url\(\s*+["']?([^"')]++)""")
_LISTED_ADDRESS = regex(r'"((?:https?:|\\?/)[^"]++)"|\[((?:https?:|/)[^\s,\]]++)')


def addresses_of(element: Element) -> Iterator[str | None]:
    """Best first: `src` is often a stand-in or the smallest version."""
    if element.tag == "video":
        yield element.get("poster") or element.get("data-poster")
    elif element.tag in BACKDROP_TAGS:
        yield background_of(element)
    else:
        yield from _image_addresses(element)


def background_of(element: Element) -> str | None:
    style = element.get("style")
    if style and (background := _CSS_BACKGROUND.search(style[:3000])):
        return background[1]
    return next(filter(None, map(element.get, _LAZY_BACKGROUNDS)), None)


def _image_addresses(element: Element) -> Iterator[str | None]:
    yield from (_largest(element.get(name)) for name in _LAZY_SOURCE_SETS)
    yield from map(element.get, _LAZY_SOURCES)
    yield _largest(element.get("srcset"))
    yield element.get("src")
    for picture in islice(element.iterancestors("picture"), 1):
        for source in islice(picture.iter("source"), 10):
            yield from (_largest(source.get(name)) for name in (*_LAZY_SOURCE_SETS, "srcset"))
    for name, value in element.items():
        if name.startswith("data-") and PICTURE_FILE.search(value):
            yield _first_listed(value) if value.lstrip().startswith(("{", "[")) else value


def _largest(source_set: str | None) -> str | None:
    if not source_set or source_set.startswith("data:"):
        return None
    entries = _SOURCE_SET_ENTRY.findall(source_set[:20_000].strip(", \t\r\n\f"))
    if not entries:
        return None
    address: str = max(entries, key=lambda entry: float(entry[1] or 1))[0]
    return address.rstrip(",")


def _first_listed(text: str) -> str | None:
    """Galleries list their sizes in an attribute, with the addresses as keys or as values."""
    strings = ((match[1] or match[2]).replace("\\/", "/") for match in _LISTED_ADDRESS.finditer(text[:20_000]))
    return next(filter(PICTURE_FILE.search, strings), None)
