"""Which pictures in the body could be the one that leads the page."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from previewbot.extraction.assets.addresses import BACKDROP_TAGS, PICTURE_FILE, addresses_of, background_of
from previewbot.extraction.assets.trackers import is_tracker
from previewbot.extraction.page.cleaning import clean_size, letters, text_of
from previewbot.extraction.page.layout import label_of
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element
from previewbot.extraction.page.rules import Graders, ranked
from previewbot.extraction.page.vicinity import HEADER_AFTER, HEADER_BEFORE, REACH_AFTER
from previewbot.urls import Url

MAX_TAGS = 300
MAX_PICTURES = 6  # On each side of the headline.
ICON_SIDE = 50
PLAUSIBLE = 0.25  # Of the best score. The largest of those offered wins, and a teaser can be large.

_NAME_WORDS = regex(r"[a-z]{2,}")


@dataclass(slots=True)
class BodyImage:
    element: Element
    url: Url
    width: int | None  # As the markup claims.
    height: int | None
    wrappers: list[Element]  # Its nearest ancestors.
    distance: int  # In elements from the headline; negative before it.
    rank: int  # How many pictures stand between it and the headline.


def position(picture: BodyImage, page: Page) -> float:
    if picture.distance < 0:
        return 0.9 * 0.7**picture.rank / (1 + (picture.distance / 60) ** 2)
    return float(max(0.4, 0.8**picture.rank) / (1 + picture.distance / 300))


def size(picture: BodyImage, page: Page) -> float:
    """Only a hint: the pictures that are offered get measured."""
    if picture.element.tag in BACKDROP_TAGS:  # More often decoration than an <img> is.
        return 0.5
    width, height = picture.width, picture.height
    if width and height and max(width / height, height / width) > 3.2:
        return 0.2
    side = width or (height and height * 3 // 2)
    return max(0.1, min(1, side / 400)) if side else 0.9


def labels(picture: BodyImage, page: Page) -> float:
    near = " ".join(map(label_of, (picture.element, *picture.wrappers[:3])))
    if page.tuning.pattern("lead_image").search(near) or picture.element.get("itemprop") == "image":
        return 2 if picture.rank < 2 else 1.2
    if "author" in near or "banner" in near:
        return 0.3
    return 1 if page.layout.region(picture.element).content else 0.6


def link_target(picture: BodyImage, page: Page) -> float:
    """A picture that leads to another page is that page's teaser."""
    href = next((wrapper.get("href") for wrapper in picture.wrappers if wrapper.tag == "a"), None)
    target = page.resolve(href)
    if not target or not page.url or PICTURE_FILE.search(href or ""):
        return 1
    if target.path == "/" and not target.query:
        return 0.05
    return 1 if target.path.startswith(page.url.path) or "attachment" in target.query else 0.15


def alt_text(picture: BodyImage, page: Page) -> float:
    text = letters(picture.element.get("alt", "")[:300])
    if text in page.site_names:
        return 0.2
    return 1.5 if len(text) > 10 and page.headline is not None and text == letters(text_of(page.headline)) else 1


def file_type(picture: BodyImage, page: Page) -> float:
    return {".svg": 0.15, ".gif": 0.3, ".png": 0.8}.get(picture.url.path[-4:].lower(), 1)


GRADERS: Graders[BodyImage] = {
    "position": position,
    "size": size,
    "labels": labels,
    "link": link_target,
    "alt": alt_text,
    "file_type": file_type,
}


def likeliest_pictures(page: Page) -> Iterator[tuple[str, str | None]]:
    scored = ranked(page, "image", GRADERS, _pictures(page))
    for score, picture in scored:
        if score >= PLAUSIBLE * scored[0][0]:
            yield str(picture.url), picture.element.get("alt")


def _pictures(page: Page) -> list[BodyImage]:
    """Those around the headline or, if there are none, any."""
    tags = list(islice(page.root.iter("img", "amp-img", "video"), MAX_TAGS))
    header = page.vicinity.between(-HEADER_BEFORE, HEADER_AFTER)
    tags += [element for element in header if element.tag in BACKDROP_TAGS and background_of(element)]
    near = [(distance, tag) for tag in tags if (distance := page.vicinity.distance(tag)) is not None]
    near.sort(key=itemgetter(0))
    if page.headline is None:  # Then distances are from the first paragraph, and the content begins a little earlier.
        near = [(distance + 10, tag) for distance, tag in near]
    after = [pair for pair in near if pair[0] >= 0]
    before = [pair for pair in reversed(near) if pair[0] < 0]
    return _outwards(after, page) + _outwards(before, page) or _outwards([(REACH_AFTER, tag) for tag in tags], page)


def _outwards(tags: list[tuple[int, Element]], page: Page) -> list[BodyImage]:
    found: dict[Url, BodyImage] = {}
    rank = 0
    for distance, element in tags:
        if (picture := _picture(element, distance, rank, page)) and picture.url not in found:
            found[picture.url] = picture
            # A row of flags or stars must not push the real picture out of reach.
            rank += not (picture.width and picture.height and max(picture.width, picture.height) < ICON_SIDE)
            if rank == MAX_PICTURES or len(found) == 5 * MAX_PICTURES:
                break
    return list(found.values())


def _picture(element: Element, distance: int, rank: int, page: Page) -> BodyImage | None:
    """None for page furniture."""
    width, height = clean_size(element.get("width")), clean_size(element.get("height"))
    wrappers = list(islice(element.iterancestors(), 4))
    if not wrappers:
        return None
    # Lazy loaders keep the real tag in <noscript>, and hide their own until it has loaded.
    shown = wrappers[1] if wrappers[0].tag == "noscript" and len(wrappers) > 1 else wrappers[0]
    if page.layout.is_aside(shown):
        return None
    url = next(filter(None, map(page.resolve, addresses_of(element))), None)
    if not url or is_tracker(url):
        return None
    furniture = page.tuning.pattern("furniture_image")
    if furniture.search(f"{label_of(element)} {label_of(shown)}") or url.domain.endswith("gravatar.com"):
        return None
    picture = BodyImage(element, url, width, height, wrappers, distance, rank)
    name = url.path.rpartition("/")[2][-100:].lower()
    return None if furniture.search(name) and not _is_illustration(picture, name, page) else picture


def _is_illustration(picture: BodyImage, name: str, page: Page) -> bool:
    """A large picture in the text may be named after its subject, as in new-logo-on-the-ferry.jpg."""
    if picture.width:
        is_large = picture.width >= 400 and (picture.height or picture.width) >= 250
    else:
        is_large = any(wrapper.tag == "figure" for wrapper in picture.wrappers)
    is_described = len(_NAME_WORDS.findall(name)) > 2 and "placeholder" not in name
    return is_large and is_described and page.layout.region(picture.wrappers[0]).content
