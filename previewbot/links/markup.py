"""Bookmark exports and other HTML; sitemaps, feeds and other XML. Both are streamed in bounded memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from previewbot.errors import UsageError
from previewbot.links.columns import NameKind, classify_name
from previewbot.links.find import cell_url, trim
from previewbot.links.source import NO_LINK, Entry, Found, Skipped
from previewbot.links.stream import Stream, line_pieces

_MAX_TAG_LENGTH = 2**22
_MAX_TEXT_LENGTH = 2**20
_MAX_DEPTH = 1000
_MAX_NAME_CHARACTERS = 2**20  # Characters in all, as the parser keeps every name that it has met.
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)")
_SECTIONS = {"<!--": "-->", "<![cdata[": "]]>", "<script": "</script", "<style": "</style"}
_XML_SECTION = re.compile(r"<!--|<!\[CDATA\[")
_HTML_SECTION = re.compile(r"<!--(?!-?>)|<(?:script|style)(?=[\s>])", re.I)
_UNFINISHED = re.compile(r"(?:<[^<>\n]{0,8}|&#?\w{0,8}|-{1,2}|\]{1,2})\Z")


class Tag(NamedTuple):
    name: str
    attributes: dict[str, str] | None  # None for a closing tag.
    text: str  # What stands between it and the tag before.
    depth: int  # The root's is 0.
    line: int


def sections(chunks: Iterable[str], source: str, html: bool) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it lies in a comment, CDATA or a script.

    Parsers hold such a section whole, so a long one is cut short, and its line ends are put behind it.
    """
    opening = _HTML_SECTION if html else _XML_SECTION
    closing = None
    length = 0
    lines_cut = 0
    for chunk in _whole_marks(chunks):
        at = 0
        while at < len(chunk):
            mark = (closing or opening).search(chunk, at)
            piece = chunk[at : mark.end() if mark else None]
            at += len(piece)
            if not closing:
                yield piece, False
                closing = mark and re.compile(re.escape(_SECTIONS[mark[0].lower()]), re.I)
                length = 0
                continue
            length += len(piece)
            if length <= _MAX_TEXT_LENGTH:
                yield piece, True
            else:
                lines_cut += piece.count("\n")
                yield f" {mark[0]}" if mark else "", True
            if mark:
                closing = None
                while lines_cut:
                    yield "\n" * (count := min(lines_cut, 2**16)), False
                    lines_cut -= count
    if closing and length > _MAX_TEXT_LENGTH:
        raise UsageError(f"{source} has a comment or a script that never ends.")


def _whole_marks(chunks: Iterable[str]) -> Iterator[str]:
    """The same text, with no `<!--`, `-->` or `&amp;` split between two chunks."""
    rest = ""
    for chunk in chunks:
        chunk = rest + chunk
        unfinished = _UNFINISHED.search(chunk[-10:])
        rest = unfinished[0] if unfinished else ""
        yield chunk.removesuffix(rest)
    yield rest


def read_tags(chunks: Iterable[str], source: str) -> Iterator[Tag]:
    """An & that starts none of XML's own escapes is text. People write it so, and no entity is ever expanded."""
    reader = _TagReader(source)
    try:
        for piece, literal in sections(chunks, source, html=False):
            reader.feed(piece if literal else _BARE_AMPERSAND.sub("&amp;", piece))
            yield from reader.take()
        reader.parser.Parse("", True)
        yield from reader.take()
    except expat.ExpatError as error:
        yield from reader.take()
        line = error.lineno + reader.blank_lines
        raise UsageError(f"{source} is not valid XML at line {line}: {expat.ErrorString(error.code)}.") from None


class _TagReader:
    def __init__(self, source: str) -> None:
        self._names: dict[str, str] = {}
        self.parser = expat.ParserCreate(intern=self._names)
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.blank_lines = 0
        self._source = source
        self._started = False
        self._tags: list[Tag] = []
        self._text = ""
        self._depth = 0
        self._held = 0  # Characters fed since the parser last gave anything back.
        self._names_counted = 0

    def feed(self, piece: str) -> None:
        if not self._started:  # Templates leave blank lines above the declaration, where XML allows none.
            self.blank_lines += piece.count("\n") - piece.lstrip().count("\n")
            piece = piece.lstrip()
            self._started = bool(piece)
        self._held += len(piece)
        self.parser.Parse(piece)
        if self._held > _MAX_TAG_LENGTH:
            raise UsageError(f"{self._source} has a tag of over {_MAX_TAG_LENGTH >> 20} MiB at line {self._line()}.")
        if len(self._names) > self._names_counted:
            self._names_counted = len(self._names)
            if sum(map(len, self._names)) > _MAX_NAME_CHARACTERS:
                raise UsageError(f"{self._source} has too many different tag names to be a list of links.")
        if self._depth > _MAX_DEPTH:
            raise UsageError(f"{self._source} is nested more than {_MAX_DEPTH:,} deep at line {self._line()}.")

    def take(self) -> list[Tag]:
        tags = self._tags
        self._tags = []
        return tags

    def _line(self) -> int:
        return self.parser.CurrentLineNumber + self.blank_lines

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._add(name, attributes)
        self._depth += 1

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._add(name, None)

    def _add(self, name: str, attributes: dict[str, str] | None) -> None:
        self._tags.append(Tag(name, attributes, self._text, self._depth, self._line()))
        self._text = ""
        self._held = 0

    def _characters(self, text: str) -> None:
        self._held = 0
        if len(self._text) < _MAX_TEXT_LENGTH:
            self._text += text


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
        if held > 2 * _HTML_RESTART_LENGTH + _MAX_TAG_LENGTH:
            raise UsageError(f"{stream.name} has a tag or a text of over {_MAX_TAG_LENGTH >> 20} MiB at line {line}.")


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
