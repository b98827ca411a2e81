"""Which provider, if any, may be asked about a link."""

from previewbot.providers.doi import DOI_DOMAIN, ask_doi_resolver
from previewbot.providers.lookup import Lookup
from previewbot.providers.major import BY_DOMAIN, ask_major
from previewbot.providers.registry import ask_registry, last_labels, schemes_by_domain
from previewbot.sharing import strip_tracking
from previewbot.urls import Url


def find_provider(url: Url) -> Lookup | None:
    """A provider hears only about its own links, and never their credentials, tracking parameters or fragments."""
    domain = last_labels(url.host)
    major = BY_DOMAIN.get(domain)
    schemes = schemes_by_domain().get(domain, [])
    if not (major or schemes or domain == DOI_DOMAIN) or url.port not in (80, 443):
        return None
    if domain == DOI_DOMAIN:
        return ask_doi_resolver(url)
    url = strip_tracking(url)
    lookup = ask_major(major, url) if major else None
    return lookup or ask_registry(schemes, url)
