"""From bytes in any encoding to one tree that holds the whole page."""

import codecs
import re
import threading
from collections import Counter
from typing import Any, TypeAlias

import orjson
from lxml import etree

from previewbot.encodings import guess_encoding

Element: TypeAlias = Any  # An lxml element. Its stubs leave out most of what it can do.

BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table tbody
    td tfoot th thead tr ul""".split()  # noqa: SIM905
)
_LATE_CHARSET = re.compile(rb"<meta\s[^<>]{0,200}?charset\s{0,3}=[\s\"']{0,3}([\w-]{2,30})", re.I)
_FLATTENINGS = 4
_LONG_TAG = 16_384
_FLOODED_TAG = re.compile(rb"""<[a-zA-Z][^\s>]*+(?:\s++[^\s=>]++(?:=(?:"[^">]*+"|'[^'>]*+'|[^\s>"']*+))?+){1000}""")


class _Parsers(threading.local):
    """A parser serves one thread at a time, and is cheaper to keep than to make."""

    def __init__(self) -> None:
        self.parser: Any = etree.HTMLParser(
            encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
        )


_PARSERS = _Parsers()


def as_utf8(html: str | bytes, content_type: str | None) -> bytes:
    """By the byte-order mark, the header, the markup, and then UTF-8 if it is valid, or else by a guess."""
    if isinstance(html, str):
        return html.removeprefix("\ufeff").encode(errors="replace")
    from w3lib import encoding

    codec, mark = encoding.read_bom(html)
    html = html[len(mark or b"") :]
    codec = codec or encoding.http_content_type_encoding(content_type) or encoding.html_body_declared_encoding(html)
    if not codec and not _is_utf8(html):
        late = _LATE_CHARSET.search(html)  # Browsers also obey one that stands after a long head.
        codec = (late and encoding.resolve_encoding(late[1].decode())) or guess_encoding(html)
    if not codec or codec == "utf-8":
        return html  # The parser replaces invalid bytes itself.
    return encoding.to_unicode(html, codec).encode(errors="replace")


def parse(source: bytes) -> Element:
    source = _without_attribute_floods(source)
    root, too_deep = _parse(source)
    for _ in range(_FLATTENINGS):
        if not too_deep:
            break
        source = _without_runaway_tags(source, root)
        root, too_deep = _parse(source)
    # libxml2 starts another root for whatever follows </html>.
    root.extend(list(root.itersiblings("html")))
    return root


def json_object(data: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(data.decode("utf-8-sig", "replace"))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", False)  # Not final: the size limit may have cut a character in two.
    except UnicodeDecodeError:
        return False
    return True


def _parse(source: bytes) -> tuple[Element, bool]:
    """The tree, and whether libxml2 gave up at its depth limit and dropped the rest."""
    parser = _PARSERS.parser
    try:
        root = etree.fromstring(source, parser)
    except etree.XMLSyntaxError:
        root = None
    error = parser.error_log.last_error
    if error is not None and error.type_name == "ERR_NO_MEMORY":  # Or the page would pass for an empty one.
        raise MemoryError
    if root is None:
        return parser.makeelement("html"), False
    return root, error is not None and error.type_name == "ERR_RESOURCE_LIMIT"


def _without_attribute_floods(source: bytes) -> bytes:
    """libxml2 takes 17 s over one tag with 100,000 attributes, so a tag keeps its first thousand."""
    kept = []
    start = at = 0
    while at + _LONG_TAG < len(source):
        end = source.find(b">", at)
        end = len(source) if end < 0 else end
        if end - at > _LONG_TAG:
            opening = source.find(b"<", source.rfind(b">", 0, at) + 1, end)
            if opening >= 0 and (tag := _FLOODED_TAG.match(source, opening)):
                kept.append(source[start : tag.end()])
                start = end
        at = end + _LONG_TAG
    return b"".join([*kept, source[start:]]) if kept else source


def _without_runaway_tags(source: bytes, root: Element) -> bytes:
    """Take out the tags that piled up, such as a <font> that is opened on every line and never closed."""
    last = [root, *root.itersiblings()][-1]
    path: Counter[str] = Counter()
    while (last := next(last.iterchildren(reversed=True), None)) is not None:
        path[last.tag] += 1
    piled = [tag for tag, count in path.most_common(50) if count > 16]
    for stand_in, tags in (b"<hr>", BLOCK_TAGS.intersection(piled)), (b"", set(piled) - BLOCK_TAGS):
        if tags:
            names = "|".join(map(re.escape, sorted(tags))).encode()
            source = re.sub(rb"(?i)</?(?:%b)(?:[\s/][^<>]*+)?>" % names, stand_in, source)
    return source
