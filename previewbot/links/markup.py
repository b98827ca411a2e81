"""Bookmark exports and other HTML; sitemaps, feeds and other XML. Both are streamed in bounded memory."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from previewbot.errors import UsageError
from previewbot.links.columns import NameKind, classify_name
from previewbot.links.find import cell_url, trim
from previewbot.links.source import NO_LINK, Entry, Found, Skipped
from previewbot.links.stream import Stream, line_pieces
from previewbot.links.tags import MAX_TAG_LENGTH, Tag, read_tags, sections


class Dialect(NamedTuple):
    entries: tuple[str, ...]  # The elements that stand for one link each.
    fields: tuple[str, ...]  # The attribute or child of an entry that holds it, best first.


_FEED = Dialect(("item", "entry"), ("link", "guid", "id"))
DIALECTS = {  # By root element.
    "urlset": Dialect(("url",), ("loc",)),
    "sitemapindex": Dialect(("sitemap",), ("loc",)),
    "rss": _FEED,
    "rdf": _FEED,
    "feed": _FEED,
    "opml": Dialect(("outline",), ("url", "htmlurl", "xmlurl")),
    "xbel": Dialect(("bookmark",), ("href",)),
}
_LINK_NAMES = ("url", "href", "link", "uri", "loc")  # In any other XML, each of these is a link.
_VALUE_NAMES = ("string", "data")  # Property lists and Excel's XML name no field.

_FIRST_TAG = re.compile(
    r"\s*+(?:(?:<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*+)?>)\s*+)*+<(?:\w+:)?([\w.-]+)[\s>/]", re.I | re.S
)
_HTML_START = re.compile(r"\s*<(?:!doctype\s+(?:html|netscape)|(?:html|head|meta|body|dl|dt)[\s>])", re.I)
_HTML_RESTART_LENGTH = 2**20
_RAW_TEXT_TAGS = ("script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes", "plaintext")


def markup_reader(head: str) -> Callable[[Stream], Iterator[Found]] | None:
    """None for other text, such as Markdown that opens with a tag, or an IRC log's `<mira> hello`."""
    if _HTML_START.match(head):
        return read_html
    declared_xml = head.lstrip().startswith("<?xml")
    first = _FIRST_TAG.match(head)
    if not first:  # It may lie behind a comment that is longer than the head.
        if declared_xml:
            return read_xml
        return read_html if head.lstrip().startswith("<!--") and "-->" not in head else None
    root = first[1].lower()
    if root == "html":
        return read_html
    if root in DIALECTS or declared_xml:
        return read_xml
    if "](" not in head and 2 * len(re.findall(r"(?i)<a\s", head)) > head.count("://"):
        return read_html
    if re.search(r"(?i)<(url|link|loc)>\s*http| (href|url)=.http", head) and _is_xml(head):
        return read_xml
    return None


def _is_xml(head: str) -> bool:
    """Whether it is well-formed as far as it goes."""

    def unfinished() -> Iterator[str]:
        yield head
        raise EOFError

    with suppress(UsageError):
        try:
            list(read_tags(unfinished(), ""))
        except EOFError:
            return True
    return False


class _Anchors:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self.targets: list[str] = []
        self.last_tag: str | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.last_tag = tag
        if tag == "a" and "href" in attributes:
            self.targets.append(attributes["href"])

    def close(self) -> None:
        pass


def read_html(stream: Stream) -> Iterator[Found]:
    from lxml.etree import HTMLParser

    anchors = _Anchors()
    parser = HTMLParser(target=anchors, huge_tree=True)  # type: ignore[call-arg,arg-type,unused-ignore]
    line = 1
    held = 0
    for section, _ in sections(stream.chunks(), stream.name, html=True):
        # libxml2 keeps all that it is fed, so it starts afresh now and then, right behind a tag.
        restart = held > _HTML_RESTART_LENGTH
        for piece in re.findall(r"[^>\n]*[>\n]|[^>\n]+", section) if restart else line_pieces(section):
            anchors.last_tag = None
            parser.feed(piece)
            held += len(piece)
            if restart and anchors.last_tag and anchors.last_tag not in _RAW_TEXT_TAGS and piece[-1] == ">":
                parser.close()
                restart = False
                held = 0
            for target in map(trim, anchors.targets):
                # Bookmarklets and place: queries hold links too, and a relative one has no host.
                absolute = target[:6].lower().startswith(("http:", "https:", "www.", "//"))
                yield _found(line, target if absolute else "")
            anchors.targets.clear()
            line += piece[-1] == "\n"
        if held > 2 * _HTML_RESTART_LENGTH + MAX_TAG_LENGTH:
            raise UsageError(f"{stream.name} has a tag or a text of over {MAX_TAG_LENGTH >> 20} MiB at line {line}.")


def read_xml(stream: Stream) -> Iterator[Found]:
    tags = read_tags(stream.chunks(), stream.name)
    prefix, colon, root = next(tags).name.rpartition(":")
    dialect = DIALECTS.get(root.lower())
    yield from _entry_links(tags, dialect, prefix + colon) if dialect else _named_links(tags, prefix + colon)


def _entry_links(tags: Iterator[Tag], dialect: Dialect, prefix: str) -> Iterator[Found]:
    entry_depth = None
    fields: dict[str, tuple[int, str]] = {}  # The line and the value of each.
    line = 0
    for tag in tags:
        name = tag.name.removeprefix(prefix).lower()
        in_entry = tag.depth - 1 == entry_depth
        if tag.attributes is None:
            if tag.depth == entry_depth:
                yield _best_field(fields, dialect, line)
                entry_depth = None
            elif in_entry and name in dialect.fields and trim(tag.text):
                fields.setdefault(name, (line, tag.text))
            continue
        line = tag.line
        if name in dialect.entries:
            if entry_depth is not None and fields:  # Outlines nest. A mere folder is not a skipped row.
                yield _best_field(fields, dialect, line)
            entry_depth = tag.depth
            fields = {
                key.lower(): (line, text) for key, text in tag.attributes.items() if key.lower() in dialect.fields
            }
        elif in_entry and name == "link" and (href := _page_href(tag.attributes)):
            fields.setdefault("link", (line, href))


def _page_href(attributes: dict[str, str]) -> str | None:
    """Atom also links to replies and enclosures."""
    return attributes.get("href") if attributes.get("rel", "alternate") == "alternate" else None


def _best_field(fields: dict[str, tuple[int, str]], dialect: Dialect, line: int) -> Found:
    held = [fields[name] for name in dialect.fields if name in fields]
    with_scheme = [field for field in held if "//" in field[1]]
    return _found(*(with_scheme or held or [(line, "")])[0])


def _named_links(tags: Iterator[Tag], prefix: str) -> Iterator[Found]:
    """In XML of no known kind."""
    line = 0
    for tag in tags:
        if tag.attributes is None:
            if _holds_link(tag.name.removeprefix(prefix), trim(tag.text)):
                yield _found(line, tag.text)
            continue
        line = tag.line
        for key, value in tag.attributes.items():
            if key.rpartition(":")[2].lower() in _LINK_NAMES:
                yield _found(line, value)
                break


def _holds_link(name: str, text: str) -> bool:
    if name.lower() in _LINK_NAMES:
        return bool(text)
    if not text.startswith(("http://", "https://")):
        return False
    return name.lower() in _VALUE_NAMES or (":" not in name and classify_name(name) <= NameKind.COMPOUND)


def _found(line: int, value: str) -> Found:
    """An attribute or an element holds nothing but the link, so a space is part of it."""
    value = trim(value)
    url = value if value.startswith(("http://", "https://")) and value.isprintable() else cell_url(value)
    return Entry(line, None, url) if url else Skipped(line, NO_LINK)
