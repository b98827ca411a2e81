"""CSS colours as #rrggbb."""

from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element

_HEX = regex(r"#?([0-9a-f]{6})|#([0-9a-f]{3})")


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
