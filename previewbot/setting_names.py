"""Misspelt settings, which Scrapy would ignore without a word."""

import logging
from difflib import get_close_matches
from functools import cache

from scrapy.settings import BaseSettings, default_settings

from previewbot import settings as defaults
from previewbot.errors import UsageError
from previewbot.extraction import Tuning

logger = logging.getLogger(__name__)

_OURS = [name for name in (*vars(defaults), *Tuning.SETTINGS) if name.startswith("PREVIEW_")]
_WITHOUT_DEFAULT = ("IMAGES_THUMBS", "PLAYWRIGHT_LAUNCH_OPTIONS")
_KNOWN = {name for name in (*vars(default_settings), *vars(defaults), *_OURS, *_WITHOUT_DEFAULT) if name.isupper()}
_LIKENESS = 0.85  # ROBOTS_OBEY has 0.88 with ROBOTSTXT_OBEY.


def check_names(settings: BaseSettings) -> None:
    """An unknown PREVIEW_ setting is an error. Any other may belong to a component of the user's."""
    for name in map(str, settings):
        if name in _KNOWN:
            continue
        if name.upper().startswith("PREVIEW_"):
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name.upper(), _OURS, 1))
            raise UsageError(f"There is no setting {name}.{guess}")
        _hint_once(name)


def near_miss(name: str) -> str | None:
    """The setting that an unknown name was probably meant to be."""
    if f"PREVIEW_{name.upper()}" in _OURS:
        return f"PREVIEW_{name.upper()}"
    return next(iter(get_close_matches(name.upper(), _KNOWN, 1, _LIKENESS)), None)


@cache
def _hint_once(name: str) -> None:
    if meant := near_miss(name):
        logger.warning("previewbot does not read the setting %s. Did you mean %s?", name, meant)
