"""The names by which a site goes, for keeping them out of titles and authors. All are compared as `letters`."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from previewbot.extract.cleaning import clean_text, letters, text_of
from previewbot.extract.lazy import regex

if TYPE_CHECKING:
    from previewbot.extract.page import Page

# Labels under which others register: example.co.uk, example.github.io. The public suffix list would be exact, but
# takes longer to load than a hundred pages take to read.
_SHARED_LABELS = frozenset(
    {
        "co",
        "com",
        "org",
        "net",
        "gov",
        "gv",
        "go",
        "ac",
        "edu",
        "or",
        "ne",
        "wordpress",
        "blogspot",
        "github",
        "substack",
    }
)
_FEED_TITLE_END = regex(r" [»|:–-] .*| \(?(?:RSS|Atom|Feed)\b.*")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_GENERIC_WORDS = regex(
    r"(?:the|der|die|das|le|la|el|il|www|my)?(?:blog|news|online|magazine?|wiki|forums?|shop|docs|official|website"
    r"|de|com|org|net|at|ch|fr|uk|deutschland|österreich|schweiz)*"
)


def declared_names(page: "Page") -> frozenset[str]:
    """What the site's tags call it, and its host with and without the suffix."""
    declared = page.meta("og:site_name", "application-name", "apple-mobile-web-app-title")[:10]
    names = [clean_text(name) for name in (*declared, page.oembed.site_name)]
    if page.url:
        labels = page.url.domain.split(".")
        own = -3 if len(labels) > 2 and labels[-2] in _SHARED_LABELS else max(-2, -len(labels))
        names += [page.url.host, page.url.domain, ".".join(labels[own:]), labels[own], ".".join(labels[:-1])]
    return frozenset(letters(name) for name in names if name) - {""}


def is_site_name(text: str, page: "Page") -> bool:
    """A closer and dearer look than Page.site_names: other spellings, and the places where a site signs its pages."""
    if not text:
        return False
    spellings = {text, text.translate(_UMLAUTS), unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()}
    for name in page.site_names:
        for spelling in spellings:
            if len(name) > 2 and name in spelling and _GENERIC_WORDS.fullmatch(spelling.replace(name, "", 1)[:40]):
                return True
    return text in page.signatures


def signatures(page: "Page") -> frozenset[str]:
    return frozenset(letters(name[:200]) for name in _signatures(page) if name)


def _signatures(page: "Page") -> Iterator[str]:
    data = page.linked_data
    for node in data.of_type("website", "organization", "newsmediaorganization")[:5]:
        yield from data.texts(node, "name")
    for node in data.subjects[:2]:
        yield from data.texts(node, "publisher")
    yield from page.meta("publisher", "dc.publisher", "copyright", "twitter:site", "citation_journal_title")[:10]
    for link in page.links("alternate")[:1] + page.links("search")[:1]:
        if "xml" in link.get("type", "") and "oembed" not in link.get("type", ""):
            yield _FEED_TITLE_END.sub("", link.get("title", "")[:200])
    homes = ("/", "/index.html", "/index.php", *((page.url.origin, f"{page.url.origin}/") if page.url else ()))
    links = (link for link in islice(page.root.iter("a"), 60) if link.get("href") in homes)
    for link in islice(links, 3):
        yield from (text_of(link, 10), link.get("title", ""))
        yield from (image.get("alt", "").removesuffix("Logo").removesuffix("logo") for image in link.findall("img"))
