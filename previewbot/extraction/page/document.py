"""What a page's markup declares: its meta tags, links, title and structured data."""

from itertools import islice

from previewbot.extraction.oembed_result import OEmbed
from previewbot.extraction.page.cleaning import clean_text, clean_url
from previewbot.extraction.page.lazy import once, regex
from previewbot.extraction.page.parsing import Element, as_utf8, parse
from previewbot.extraction.page.structured import LinkedData, aliased_open_graph
from previewbot.extraction.results import Answer
from previewbot.urls import Url, parse_url

MAX_TAGS = 20_000  # Of <meta>, <link> and their like, wherever they stand.

_LANGUAGES = "ar|bg|cs|da|de|el|en|es|et|fi|fr|he|hr|hu|it|ja|jp|ko|lt|lv|nl|no|pl|pt|ro|ru|sk|sl|sv|th|tr|uk|us|vi|zh"
_HOME_PATH = regex(
    rf"(?i)/(?:(?:{_LANGUAGES})(?:[-_][a-z]{{2}})?(?:/|$))?(?:(?:index|default|home)(?:\.[a-z]{{3,5}})?/?)?"
)
_HOME_QUERY = regex(r"\??(?:(?:utm_\w+|ref|source|fbclid|gclid|lang|hl|locale|from)=[^&]*(?:&|$))*")


def is_home(url: Url) -> bool:
    """`/`, `/index.html` and `/en/` are the home page; `/?p=12` is not."""
    return bool(_HOME_PATH.fullmatch(url.path) and _HOME_QUERY.fullmatch(url.query))


def _is_cut_short(tag: Element) -> bool:
    """An unescaped quotation mark ends the content, and the parser takes the remaining words for attributes."""
    names = tag.keys()
    return len(names) > 2 and any(name[0].isalnum() and name.endswith(('"', "'")) for name in names)


class Document:
    def __init__(self, html: str | bytes, url: str, answer: Answer | None = None, oembed: OEmbed | None = None) -> None:
        self.url = parse_url(url)
        self.answer = answer
        self.oembed = oembed or OEmbed()
        self.source = as_utf8(html, answer.headers.get("content-type") if answer else None)
        self.root = parse(self.source)
        self.tags: dict[str, list[Element]] = {
            tag: [] for tag in ("meta", "link", "script", "base", "title", "h1", "h2")
        }
        for element in islice(self.root.iter(*self.tags), MAX_TAGS):
            self.tags[element.tag].append(element)
        self._resolved: dict[str, Url | None] = {url: self.url} if self.url else {}

    def meta(self, *keys: str) -> list[str]:
        """The contents of the meta tags with these lower-case names, in the order of the names."""
        by_key = self._meta_by_key
        found: list[str] = []
        for key in keys:
            if key in by_key:
                found += by_key[key]
        return found

    def metas_under(self, key: str) -> list[tuple[str, str]]:
        """The (name, content) of a tag and its details. Only their order ties an og:image:alt to its og:image."""
        by_key = self._meta_by_key
        if key in by_key or f"{key}:url" in by_key or f"{key}:secure_url" in by_key:
            return [pair for pair in self._metas if pair[0].startswith(key)]
        return []

    def http_equiv(self, name: str) -> list[Element]:
        """The meta tags that stand for this lower-case header."""
        return [tag for tag in self._http_equivs if tag.get("http-equiv").strip().lower() == name]

    def links(self, rel: str) -> list[Element]:
        """The <link> elements that have this word in their `rel`."""
        return self._links_by_rel.get(rel, [])

    def resolve(self, value: object) -> Url | None:
        """An absolute http(s) URL, or None."""
        if not isinstance(value, str):
            return None
        if value not in self._resolved:  # Pages name their own URL and their picture several times.
            self._resolved[value] = clean_url(value, self._base)
        return self._resolved[value]

    @once
    def _metas(self) -> list[tuple[str, str]]:
        found = []
        for tag in self.tags["meta"]:
            content = tag.get(b"content") or tag.get(b"value")
            if not content:
                continue
            name = tag.get(b"name")
            key = tag.get(b"property")
            if (key or name or "").endswith(("title", "description")) and _is_cut_short(tag):
                continue
            if key and " " in key:
                found += [(each, content) for each in key.lower().split()[:4]]
            elif key:
                found.append((key.lower(), content))
            if name and name != key:
                found.append((name.strip().lower(), content))
        if "og:title" not in dict(found):
            found += aliased_open_graph(self.root)
        return found

    @once
    def linked_data(self) -> LinkedData:
        return LinkedData(script for script in self.tags["script"] if "ld+json" in (script.get("type") or "").lower())

    @once
    def is_home(self) -> bool:
        return self.url is not None and is_home(self.url)

    @once
    def language(self) -> str:
        """The root element's tag, in lower case and unchecked."""
        return str(self.root.get("lang", "")[:20].lower())

    @once
    def title(self) -> str | None:
        """The text of the <title> element. Inline SVG has one too."""
        own = (title for title in self.tags["title"][:50] if next(title.iterancestors("svg", "math"), None) is None)
        return next(filter(None, (clean_text(title.text) for title in own)), None)

    @once
    def _meta_by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for key, content in self._metas:
            by_key.setdefault(key, []).append(content)
        return by_key

    @once
    def _http_equivs(self) -> list[Element]:
        return [tag for tag in self.tags["meta"] if tag.get(b"http-equiv")]

    @once
    def _links_by_rel(self) -> dict[str, list[Element]]:
        by_rel: dict[str, list[Element]] = {}
        for link in self.tags["link"]:
            if (rel := link.get(b"rel")) and rel != "stylesheet":
                for word in set(rel.lower().split()):
                    by_rel.setdefault(word, []).append(link)
        return by_rel

    @once
    def _base(self) -> Url | None:
        href = next((base.get("href") for base in self.tags["base"] if base.get("href") is not None), None)
        return clean_url(href, self.url) or self.url
