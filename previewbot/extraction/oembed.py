"""Providers' answers, in oEmbed or in a DOI agency's CSL JSON, reduced to text and URLs. Their HTML is never kept."""

from typing import Any

from lxml import etree

from previewbot.extraction.page.cleaning import clean_size, clean_text, clean_url, text_of
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element, as_utf8, json_object, parse
from previewbot.extraction.results import OEmbed
from previewbot.items import Embed, Video
from previewbot.text import shorten
from previewbot.urls import Url, parse_url

MAX_HTML = 50_000

_HEADER_LINK = regex(r"<([^<>]*)>([^<]*)")
_HANDLE = regex(r"^@| \(@[\w.-]+\)$")  # "@gull.example" and "Gull (@gull.example)"
# What stands in a post's text for its picture or its link.
_ATTACHMENT = regex(r"pic\.(?:twitter|x)\.com/\w+|https?://t\.co/\w+|\[image or embed\]")

MAX_NAMES = 200  # Characters. A longer text would not be taken for names.

# Crossref leaves the publisher's JATS markup in titles and abstracts.
_HEADING = regex(r"<(?:jats:)?title>[^<]*</(?:jats:)?title>")
_BLOCK_TAG = regex(r"</?(?:jats:)?(?:p|sec|br|list-item)\b[^<>]*>")
_TAG = regex(r"</?[a-zA-Z][\w:-]*(?: [^<>=]*=[^<>]*)?/?>")


def find_oembed_link(page: Page) -> str | None:
    """From the markup or the Link header; JSON if there is a choice."""
    offers = [(link.get("type", ""), link.get("href")) for link in page.links("alternate") + page.links("alternative")]
    if page.answer and "oembed" in page.answer.headers.get("link", ""):
        offers += [(parameters, href) for href, parameters in _HEADER_LINK.findall(page.answer.headers["link"])]
    for wanted in ("json+oembed", "xml+oembed"):
        for media_type, href in offers:
            if wanted in media_type.lower() and (url := page.resolve(href)):
                return str(url)
    return None


def read_oembed(data: bytes, url: str) -> OEmbed | None:
    """Read oEmbed or CSL JSON that came from `url`. None unless it says something that a preview can use."""
    answer = json_object(data) or _xml_object(data)
    found = read_csl(answer) if is_csl(answer) else _read_answer(answer, parse_url(url))
    return found if found.title or found.description or found.image or found.embed else None


def _xml_object(data: bytes) -> dict[str, Any]:
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return {}
    return {child.tag: child.text for child in root} if root.tag == "oembed" else {}


def _read_answer(answer: dict[str, Any], base: Url | None) -> OEmbed:
    kind = answer.get("type")
    html = answer.get("html")
    if not isinstance(html, str) or kind == "link":  # WordPress.com puts the whole article there.
        html = ""
    markup = parse(as_utf8(html[:MAX_HTML], None))
    author = clean_text(_HANDLE.sub("", clean_text(answer.get("author_name")) or ""))
    # Social networks send no title, and the post as a quotation.
    quotation = markup.find(".//blockquote")
    words = _words_of(quotation)
    title = clean_text(answer.get("title")) or words
    if not title and author and quotation is not None:
        title = f"Post by {author}"
    photo = clean_url(answer.get("url"), base) if kind == "photo" else None
    image = photo or clean_url(answer.get("thumbnail_url"), base)
    embed = _iframe(markup, answer, base)
    return OEmbed(
        title=title,
        description=clean_text(answer.get("description")) or words,
        author=author,
        site_name=clean_text(answer.get("provider_name")),
        image=str(image) if image else None,
        video=Video(embed.url, "embed", None, embed.width, embed.height) if embed and kind == "video" else None,
        embed=embed,
        published_at=clean_text(answer.get("upload_date")) or _date_of(quotation),
    )


def _words_of(quotation: Element | None) -> str | None:
    paragraph = quotation.find(".//p") if quotation is not None else None
    return clean_text(_ATTACHMENT.sub("", text_of(paragraph))) if paragraph is not None else None


def _date_of(quotation: Element | None) -> str | None:
    """A post is signed with its author and then a link whose text is its date."""
    links = quotation.xpath("p/following-sibling::a") if quotation is not None else []
    return clean_text(text_of(links[-1])) if links else None


def _iframe(markup: Element, answer: dict[str, Any], base: Url | None) -> Embed | None:
    frame = markup.find(".//iframe")
    url = clean_url(frame.get("src"), base) if frame is not None else None
    if not url:
        return None
    width = clean_size(answer.get("width")) or clean_size(frame.get("width"))
    height = clean_size(answer.get("height")) or clean_size(frame.get("height"))
    return Embed(str(url), width, height)


def is_csl(answer: dict[str, Any]) -> bool:
    return not answer.keys().isdisjoint(("DOI", "issued", "container-title"))


def read_csl(work: dict[str, Any]) -> OEmbed:
    authors = work.get("author")
    names = map(_name, authors[:50] if isinstance(authors, list) else [])
    return OEmbed(
        title=_text(work.get("title")),
        description=_text(work.get("abstract")),
        author=shorten(", ".join(name for name in names if name), MAX_NAMES) or None,
        site_name=_text(work.get("container-title")) or _text(work.get("publisher")),
        published_at=_day(work.get("issued")) or _day(work.get("published-online")),
    )


def _text(value: object) -> str | None:
    if isinstance(value, list) and value:  # Crossref lists some values that CSL has once.
        value = value[0]
    if not isinstance(value, str):
        return None
    return clean_text(_TAG.sub("", _BLOCK_TAG.sub(" ", _HEADING.sub(" ", value))))


def _name(author: object) -> str | None:
    if not isinstance(author, dict):
        return None
    parts = (_text(author.get(key)) for key in ("given", "dropping-particle", "non-dropping-particle", "family"))
    return " ".join(part for part in parts if part) or _text(author.get("literal")) or _text(author.get("name"))


def _day(date: object) -> str | None:
    """A year or a month alone is not a date."""
    match date:
        case {"date-parts": [[int() | str() as year, int() | str() as month, int() | str() as day], *_]}:
            return f"{year}-{month:0>2}-{day:0>2}"
    return None
