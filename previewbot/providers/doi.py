"""A DOI's resolver describes the work, by content negotiation, whatever its publisher's site does."""

import re

from previewbot.providers.lookup import Lookup
from previewbot.urls import Url

DOI_DOMAIN = "doi.org"
CSL_JSON = "application/vnd.citationstyles.csl+json"

_DOI = re.compile(r"/10\.[\d.]+(?:/|%2[fF]).")


def ask_doi_resolver(url: Url) -> Lookup | None:
    if url.domain not in (DOI_DOMAIN, f"dx.{DOI_DOMAIN}") or not _DOI.match(url.path):
        return None
    # No error is believed. The resolver passes us on to an agency, or to the publisher, whose 404 is not the DOI's.
    return Lookup(f"https://{DOI_DOMAIN}{url.path}", accept=CSL_JSON, fallback_only=True)
