"""What a new `ok` record would cost the stored one, and whether to believe it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from previewbot.items import Image, Preview, Timestamp
from previewbot.options import Options
from previewbot.store.signatures import expiry_of
from previewbot.urls import site_of

# The keys that make a card, each with the sources that any page has, a placeholder too.
_FALLBACKS = {
    "title": {"title", "h1", "h2", "filename"},
    "description": {"body"},
    "image": {"body"},
}
# A page whose title differs at every fetch never agrees with itself.
_MAX_DOUBT_AGE = timedelta(days=7)


class Doubt(NamedTuple):
    """A fetch that was not believed. If a later one finds the same, the page has really changed."""

    site: str
    title: str | None
    moved: bool
    since: Timestamp  # When the first of the suspect fetches from this site was made.
    stored_at: float  # Seconds since the epoch.
    same_until: Timestamp | None = None  # A fetch up to this second may be a duplicate of the doubted one.


def is_suspect(new: Preview, old: Preview) -> bool:
    """The preview suddenly comes from another site, or has turned thin."""
    if not old.last_ok_at:
        return False
    return moved(new, old) or _turned_thin(new, old)


def moved(new: Preview, old: Preview) -> bool:
    """By `domain`, because it stays with the content when a failure replaces `final_url`."""
    return bool(new.domain and old.domain) and new.domain != old.domain and _site(new) != _site(old)


def confirms(new: Preview, doubt: Doubt | None) -> bool:
    if not doubt or new.partial or new.fetched_at <= (doubt.same_until or ""):
        return False
    waited = datetime.fromisoformat(new.fetched_at) - datetime.fromisoformat(doubt.since)
    return _agrees(new, doubt) or (_site(new) == doubt.site and waited >= _MAX_DOUBT_AGE)


def doubt_about(new: Preview, old: Preview, earlier: Doubt | None, now: float) -> Doubt:
    """The doubt to store for a suspect fetch that confirmed nothing."""
    if earlier and _agrees(new, earlier):
        return earlier
    since = earlier.since if earlier and earlier.site == _site(new) else new.fetched_at
    return Doubt(_site(new), new.title, moved(new, old), since, now)


def keys_to_keep(partial: Preview, old: Preview, options: Options, affected: frozenset[str]) -> set[str]:
    """The stored values that a partial record lacks, or has only a possible fallback for."""
    kept = {key for key in (*options.fields, "domain") if getattr(old, key)}
    kept -= {key for key in options.fields if _is_reliable(key, partial, old, affected)}
    for key in ("title", "description"):
        same_tag = getattr(partial.sources, key) == getattr(old.sources, key) != "body"
        if getattr(partial, key) and (same_tag or _is_better(key, partial, old)):
            kept.discard(key)
    if partial.price:
        kept.discard("price")
    if _has_better_image(partial, old):
        kept -= {"image", "images"}
    for first, whole_list in (("image", "images"), ("video", "videos")):
        if getattr(partial, first) and getattr(partial, whole_list) and not kept >= {first, whole_list}:
            kept -= {first, whole_list}  # A narrower run stored only one, and the two must agree.
    return kept


def _is_reliable(key: str, partial: Preview, old: Preview, affected: frozenset[str]) -> bool:
    """The fault cannot be the cause of this value, and taking it loses nothing."""
    if key == "theme_color" and "title" not in affected:  # The page arrived whole, and with it what it declares.
        return partial.sources.theme_color not in (None, "manifest", "page", "favicon", "image")
    card_key = "image" if key == "images" else key
    is_lost = card_key in _FALLBACKS and _is_lost(card_key, partial, old)
    return key not in affected and bool(getattr(partial, key)) and not is_lost


def _has_better_image(partial: Preview, old: Preview) -> bool:
    """From the same source, another picture may be just the second of its tags. But a signed URL must be renewed."""
    new_image, old_image = lead_image(partial), lead_image(old)
    if not new_image or not old_image:
        return False
    same_file = new_image.url.partition("?")[0] == old_image.url.partition("?")[0]
    renewed = same_file and (expiry_of(new_image.url) or 0) > (expiry_of(old_image.url) or 0)
    return renewed or _is_better("image", partial, old)


def _turned_thin(new: Preview, old: Preview) -> bool:
    lost = {key for key in _FALLBACKS if _is_lost(key, new, old)}
    retitled = new.title != old.title
    if new.partial:  # Its fault explains a missing picture or a poorer title, but not another page.
        return retitled and "description" in lost
    if old.rendered and not new.rendered:  # What only a browser found is kept, so only the title could be lost.
        return retitled and bool(lost)
    nothing_but_a_title = not new.description and not lead_image(new)
    return len(lost) > 1 or (bool(lost) and (retitled or nothing_but_a_title))


def _is_lost(key: str, new: Preview, old: Preview) -> bool:
    """The value is gone, or a fallback has taken the place of what the page declared."""
    before, after = _value(key, old), _value(key, new)
    return bool(before) and after != before and (not after or _is_better(key, old, new))


def _is_better(key: str, one: Preview, other: Preview) -> bool:
    return getattr(one.sources, key) not in _FALLBACKS[key] and getattr(other.sources, key) in _FALLBACKS[key]


def _agrees(new: Preview, doubt: Doubt) -> bool:
    return _site(new) == doubt.site and (doubt.moved or new.title == doubt.title)


def _value(key: str, record: Preview) -> object:
    if key != "image":
        return getattr(record, key)
    image = lead_image(record)
    return image and image.url


def lead_image(record: Preview) -> Image | None:
    return record.image or next(iter(record.images), None)


def _site(record: Preview) -> str:
    return site_of(record.domain or "")
