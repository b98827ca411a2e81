"""The pictures that a page declares, followed if need be by those in its body."""

from collections.abc import Iterator

from previewbot.extraction.assets.body_images import likeliest_pictures
from previewbot.extraction.assets.trackers import is_tracker
from previewbot.extraction.page.cleaning import clean_text
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element
from previewbot.extraction.page.rules import Rules, link, oembed, rules_for
from previewbot.extraction.results import Candidate
from previewbot.text import shorten

MAX_PER_SOURCE = 30
MAX_ALT = 300

_HOST_FIRST = regex(r"(?i)((?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,20})(?::[0-9]{2,5})?/")
_NOT_THE_PAGE = regex(r"Organization|Person|Comment|WebSite")


def open_graph(page: Page) -> list[tuple[str, str | None]]:
    """Details belong to the og:image before them."""
    found: list[tuple[str, str | None]] = []
    for key, content in page.metas_under("og:image"):
        last = found[-1][0] if found else None
        if key == "og:image:alt" and last:
            found[-1] = last, content
        elif (key in ("og:image", "og:image:url") and content != last) or (
            key == "og:image:secure_url" and not page.resolve(last)
        ):
            found.append((content, None))
    return found


def twitter(page: Page) -> list[tuple[str, str | None]]:
    alt = next(iter(page.meta("twitter:image:alt")), None)
    return [(url, alt) for url in page.meta("twitter:image", "twitter:image:src")]


def linked_data(page: Page) -> Iterator[tuple[object, object]]:
    data = page.linked_data
    for node in data.subjects[:3]:
        for key in ("image", "primaryImageOfPage", "thumbnailUrl"):
            for value in data.values(node, key):
                if isinstance(value, dict):
                    yield value.get("url") or value.get("contentUrl"), value.get("caption")
                else:
                    yield value, None


def microdata(page: Page) -> Iterator[str | None]:
    """Only tags that nobody sees. A visible picture is graded with the others in the body."""
    for tag in page.tags["meta"] + page.tags["link"]:
        if tag.get(b"itemprop") in ("image", "thumbnailUrl") and _is_of_the_page(tag, page):
            yield tag.get("content") or tag.get("href")


# A rule yields URLs, or pairs of URL and alt text.
IMAGE: Rules = {
    "og:image": open_graph,
    "twitter:image": twitter,
    "image_src": link("image_src"),
    "json-ld": linked_data,
    "oembed": oembed("image"),
    "microdata": microdata,
    "body": likeliest_pictures,
}


def find_images(page: Page, always_body: bool) -> list[Candidate]:
    """Every source's pictures, because only fetching them shows which source has a usable one."""
    found: dict[str, Candidate] = {}
    for source, read in rules_for(page, "image", IMAGE).items():
        if source in ("microdata", "body") and found and not always_body:
            continue
        room = len(found) + MAX_PER_SOURCE
        for value in read(page):
            address, alt = value if isinstance(value, tuple) else (value, None)
            url = page.resolve(_with_scheme(address, page))
            if url and (text := str(url)) not in found and not is_tracker(url):
                alt = clean_text(alt)
                found[text] = Candidate(text, source, alt and shorten(alt, MAX_ALT))
                if len(found) == room:
                    break
    return list(found.values())


def _is_of_the_page(tag: Element, page: Page) -> bool:
    """Not of its publisher, its author or a teaser."""
    item = next((each for each in tag.iterancestors() if each.get("itemscope") is not None), None)
    if item is None:
        return True
    if _NOT_THE_PAGE.search(item.get("itemtype", "")):
        return False
    return item.tag in ("html", "head", "body") or page.headline is None or item in page.headline.iterancestors()


def _with_scheme(address: object, page: Page) -> object:
    """example.com/a.jpg is a relative address by the standard, but was never meant as one."""
    start = _HOST_FIRST.match(address) if isinstance(address, str) else None
    if not start or not page.url:
        return address
    host = start[1].lower()
    is_host = host.startswith("www.") or host.endswith((page.url.domain, ".com", ".net", ".org"))
    return f"//{address}" if is_host else address
