"""The icons and the theme colour that a page or its manifest names."""

from contextlib import suppress

from previewbot.extraction.page.cleaning import MAX_URL, clean_url
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element, json_object
from previewbot.extraction.results import Candidate, Manifest
from previewbot.extraction.trackers import is_tracker
from previewbot.text import one_line
from previewbot.urls import Url, parse_url

MAX_ICONS = 30

_SIZE = regex(r"([0-9]{1,5})[x×]([0-9]{1,5})")
_INLINE = regex(r"(?i)data:image/[^,]+,.")

_HEX = regex(r"#?([0-9a-f]{6})|#([0-9a-f]{3})")


def find_icons(page: Page) -> list[Candidate]:
    """By rank. Within one, the caller chooses by size."""
    found: dict[str, Candidate] = {}
    for source, link in _ranked_links(page)[:MAX_ICONS]:
        href = link.get("href", "")
        if icon := _icon(href, page.resolve(href), source, link.get("sizes"), link.get("type")):
            found.setdefault(icon.url, icon)
    return list(found.values())


def find_manifest_link(page: Page) -> str | None:
    urls = (page.resolve(link.get("href")) for link in page.links("manifest"))
    return next((str(url) for url in urls if url), None)


def inline_manifest(page: Page) -> Manifest:
    """One that is given as a data: URL, so that there is nothing to fetch."""
    for link in page.links("manifest")[:1]:
        if link.get("href", "").startswith("data:"):
            from w3lib.url import parse_data_uri  # Slow to import.

            with suppress(ValueError):
                return read_manifest(parse_data_uri(link.get("href")).data, str(page.url))
    return Manifest()


def read_manifest(data: bytes, url: str) -> Manifest:
    """A web app manifest's colour and icons. Anything else gives an empty one."""
    manifest = json_object(data)
    base = parse_url(url)
    entries = manifest.get("icons")
    icons = [
        _icon(entry["src"], clean_url(entry["src"], base), "manifest", entry.get("sizes"), entry.get("type"))
        for entry in (entries[:MAX_ICONS] if isinstance(entries, list) else ())
        # A monochrome icon is a stencil, like mask-icon.
        if isinstance(entry, dict) and isinstance(entry.get("src"), str) and entry.get("purpose") != "monochrome"
    ]
    return Manifest(css_colour(manifest.get("theme_color")), [icon for icon in icons if icon])


def _ranked_links(page: Page) -> list[tuple[str, Element]]:
    icons = [link for link in page.links("icon") if not is_for_dark_mode(link)] or page.links("icon")
    ranked = [("icon" if len(link.get("rel").split()) == 1 else "shortcut icon", link) for link in icons]
    ranked.sort(key=lambda pair: pair[0] != "icon")
    touch_icons = page.links("apple-touch-icon") + page.links("apple-touch-icon-precomposed")
    return ranked + [("apple-touch-icon", link) for link in touch_icons]


def _icon(href: str, url: Url | None, source: str, sizes: object, media_type: object) -> Candidate | None:
    if url and not is_tracker(url):
        address = str(url)
        scalable = url.path.lower().endswith(".svg")
    elif len(href) <= MAX_URL and _INLINE.match(address := one_line(href)):
        scalable = address.lower().startswith("data:image/svg")
    else:
        return None
    sides = [max(map(int, pair)) for pair in _SIZE.findall(sizes.lower())] if isinstance(sizes, str) else []
    return Candidate(address, source, side=max(sides, default=0) or None, scalable=scalable or "svg" in str(media_type))


def find_theme_color(page: Page) -> str | None:
    """The light variant, if there are two."""
    contents = page.meta("theme-color")
    if len(contents) > 1:
        tags = [tag for tag in page.tags["meta"] if "theme-color" in f"{tag.get('name')} {tag.get('property')}".lower()]
        contents = [tag.get("content") for tag in sorted(tags, key=is_for_dark_mode)]
    return next(filter(None, map(css_colour, contents[:20])), None)


def is_for_dark_mode(tag: Element) -> bool:
    media = tag.get("media", "").lower()
    return "dark" in media and "not" not in media


def css_colour(value: object) -> str | None:
    """None for what is not a colour by itself: `transparent`, `currentcolor`, `var(--brand)`."""
    if not isinstance(value, str) or len(value) > 100:
        return None
    text = value.strip().rstrip(";").lower()
    if digits := _HEX.fullmatch(text):
        return "#" + (digits[1] or "".join(digit * 2 for digit in digits[2]))
    from coloraide import Color  # Slow to import, and nearly every page writes its colour in hex.

    try:
        colour = Color(text)
        return colour.convert("srgb").to_string(hex=True, alpha=False, fit="clip") if colour.alpha() else None
    except (ValueError, ArithmeticError):
        return None
