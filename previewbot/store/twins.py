"""Answering a link from its twin: a row whose link has the same cleaned address and the same credentials."""

from dataclasses import replace

from previewbot.items import Preview
from previewbot.sharing import clean_url, fetch_key, final_url_for, may_need_its_tracking
from previewbot.store.digests import url_digest
from previewbot.urls import parse_url


def twin_digest(url: str) -> bytes | None:
    key = fetch_key(url)
    return url_digest(key) if key else None


def record_for(url: str, twin: Preview) -> Preview:
    """The twin's record as that of the link `url`."""
    final_url = final_url_for(parse_url(url), parse_url(twin.url), twin.final_url)
    return replace(twin, url=url, final_url=final_url, clean_url=clean_url(final_url or url))


def is_shareable(twin: Preview) -> bool:
    return twin.status == "ok" or not may_need_its_tracking(twin.http_status, looped=twin.status == "redirect_error")
