"""The names by which a site goes, for keeping them out of titles and authors. All are compared as `letters`."""

from collections.abc import Iterator
from itertools import islice

from previewbot.extraction.page.cleaning import clean_text, letters, text_of
from previewbot.extraction.page.document import Document
from previewbot.extraction.page.lazy import regex

# Labels under which others register: example.co.uk, example.github.io. The public suffix list would be exact, but
# takes longer to load than a hundred pages take to read.
_SHARED_LABELS = frozenset("co com org net gov gv go ac edu or ne wordpress blogspot github substack".split())  # noqa: SIM905
_FEED_TITLE_END = regex(r" [»|:–-] .*| \(?(?:RSS|Atom|Feed)\b.*")


def declared_names(page: Document) -> frozenset[str]:
    """What the site's tags call it, and its host with and without the suffix."""
    declared = page.meta("og:site_name", "application-name", "apple-mobile-web-app-title", "citation_journal_title")[
        :10
    ]
    names = [clean_text(name) for name in (*declared, page.oembed.site_name)]
    if page.url:
        labels = page.url.domain.split(".")
        own = -3 if len(labels) > 2 and labels[-2] in _SHARED_LABELS else max(-2, -len(labels))
        names += [page.url.host, page.url.domain, ".".join(labels[own:]), labels[own], ".".join(labels[:-1])]
    return frozenset(letters(name) for name in names if name) - {""}


def signatures(page: Document) -> frozenset[str]:
    return frozenset(letters(name[:200]) for name in _signatures(page) if name)


def _signatures(page: Document) -> Iterator[str]:
    data = page.linked_data
    for node in data.of_type("website", "organization", "newsmediaorganization")[:5]:
        yield from data.texts(node, "name")
    for node in data.subjects[:2]:
        yield from data.texts(node, "publisher")
    yield from page.meta("publisher", "dc.publisher", "copyright", "twitter:site")[:10]
    for link in page.links("alternate")[:1] + page.links("search")[:1]:
        if "xml" in link.get("type", "") and "oembed" not in link.get("type", ""):
            yield _FEED_TITLE_END.sub("", link.get("title", "")[:200])
    homes = ("/", "/index.html", "/index.php", *((page.url.origin, f"{page.url.origin}/") if page.url else ()))
    links = (link for link in islice(page.root.iter("a"), 60) if link.get("href") in homes)
    for link in islice(links, 3):
        yield from (text_of(link, 10), link.get("title", ""))
        yield from (image.get("alt", "").removesuffix("Logo").removesuffix("logo") for image in link.findall("img"))
