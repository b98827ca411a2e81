"""The table of settings (`-s`). The defaults, the checks and the reference page all follow from it."""

import logging
import os
import resource
import ssl
import sys
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import certifi
from scrapy.settings import BaseSettings, default_settings

from previewbot import setting_kinds as kinds
from previewbot.addresses import AddressPolicy
from previewbot.errors import UsageError, nearest
from previewbot.extraction import Tuning
from previewbot.media.paths import Box
from previewbot.providers import PUBLISHED_LIMITS
from previewbot.sites import Sites
from previewbot.text import redact
from previewbot.urls import Url, find_by_host
from previewbot.version import __version__

logger = logging.getLogger(__name__)

# Prerender's middleware serves whole pages to that name, while the nginx rules of ai.robots.txt answer it with 403.
USER_AGENT = f"previewbot/{__version__} (like facebookexternalhit/1.1)"
_RESERVED_FILES = 192  # Feeds, databases, workers, the browser, and second attempts at a dual-stack host.
_MOST_FILES = 4096
_LIKENESS = 0.85  # ROBOTS_OBEY has 0.88 with ROBOTSTXT_OBEY.


class Setting(NamedTuple):
    name: str
    kind: kinds.ValueKind
    default: Any = None  # In place of Scrapy's.

    def read(self, settings: BaseSettings) -> Any:
        try:
            return self.kind.read(settings, self.name)
        except (ValueError, TypeError, AttributeError):
            given = "" if self.kind.secret else f", not {redact(repr(settings[self.name]))}"
            raise UsageError(f"{self.name} must be {self.kind.expected}{given}.") from None


def _setting(*row: Any) -> Any:
    return field(metadata={"row": Setting(*row)})


class Pace(NamedTuple):
    """How fast one host is asked."""

    concurrency: int
    delay: float
    jitter: float


@dataclass(frozen=True, kw_only=True)
class Config:
    """Checked once, before any request. The text under a row goes to the reference."""

    settings: BaseSettings  # For the libraries that read their own: Playwright and boto3.
    tuning: Tuning
    trust_store: str

    # previewbot's own.
    policy: AddressPolicy = _setting("PREVIEW_ALLOW_NETWORKS", kinds.NETWORKS, "")
    """Non-public ranges that may be contacted, such as `127.0.0.1/32,10.0.0.0/8`."""
    config_file: str = _setting("PREVIEW_CONFIG", kinds.TEXT, "")
    """A TOML file of arguments, settings and sites, as `--config` names it."""
    sites: Sites = _setting("PREVIEW_SITES", kinds.SITES, {})
    """A table of site keys for each host name."""
    timeout: float = _setting("PREVIEW_TIMEOUT", kinds.SECONDS, 30)
    """Seconds for one link's own network and browser work. An asset gets half of what is left."""
    connect_timeout: float = _setting("PREVIEW_CONNECT_TIMEOUT", kinds.SECONDS, 10)
    """Seconds for a name lookup, and again for connecting."""
    outage_wait: float = _setting("PREVIEW_OUTAGE_WAIT", kinds.NUMBER, 300)
    """Seconds for which a run waits out an outage of your own network."""
    contact: str = _setting("PREVIEW_CONTACT", kinds.CONTACT, "")
    """A URL or an e-mail address, added to the default `User-Agent`."""
    robots_exempt: dict[str, bool] = _setting("PREVIEW_ROBOTS_EXEMPT", kinds.HOSTS, "")
    """Hosts, with their subdomains, whose robots.txt you choose to ignore, such as `t.co,lnkd.in`."""
    compare: bool = _setting("PREVIEW_COMPARE", kinds.SWITCH, True)
    """Whether a page in doubt is compared with its site's home page and with a made-up address."""
    archive: Url = _setting("PREVIEW_ARCHIVE_URL", kinds.PREFIX, "https://web.archive.org/web/")
    """The Memento prefix of the web archive that `archive=dead` asks."""
    image_limit: int = _setting("PREVIEW_IMAGE_LIMIT", kinds.COUNT, 5)
    """Most images returned, and measured from one source. If all are dead, as many more are tried."""
    favicon_size: int = _setting("PREVIEW_FAVICON_SIZE", kinds.COUNT, 64)
    """The preferred icon size, in pixels."""
    language: str = _setting("PREVIEW_LANGUAGE", kinds.HEADER, "en")
    """`Accept-Language`, in the browser too."""
    proxy: str = _setting("PREVIEW_PROXY", kinds.PROXY, "")
    """An `http`, `https` or `socks5` proxy URL, for the browser too. Proxy environment variables are ignored."""
    dns_servers: list[str] = _setting("PREVIEW_DNS_SERVERS", kinds.WORDS, "")
    """Name servers in place of the system's: addresses, each with an optional `:port`."""
    browser_path: str = _setting("PREVIEW_BROWSER_PATH", kinds.TEXT, "")
    """A Chromium or Chrome program, in place of the one that is found."""
    browser_pages: int = _setting("PREVIEW_BROWSER_PAGES", kinds.COUNT, 6)
    """Pages rendered at once."""
    parsers: int = _setting("PREVIEW_PARSERS", kinds.COUNT_OR_0, 0)
    """Processes that parse pages and decode pictures. 0 is one for each core, up to 4."""
    read_ahead: int = _setting("PREVIEW_READ_AHEAD", kinds.COUNT, 250_000)
    """Links that may wait on disk while later ones pass. One with its page counts once for each 4 kB."""
    progress: bool = _setting("PREVIEW_PROGRESS", kinds.SWITCH, True)
    """The progress bar or lines."""
    images_store: str = _setting("IMAGES_STORE", kinds.TEXT, None)
    """A folder or `s3://` prefix for copies of each record's `image` and `favicon`."""
    thumbnails: tuple[Box, ...] = _setting("IMAGES_THUMBS", kinds.BOXES, None)
    """Boxes for WebP thumbnails, such as `{"card": [600, 315]}`."""

    # Limits.
    page_bytes: int = _setting("PREVIEW_MAX_PAGE_BYTES", kinds.COUNT, 4 * 2**20)
    """Decoded. A longer page is previewed from its beginning, with a warning."""
    file_bytes: int = _setting("PREVIEW_MAX_FILE_BYTES", kinds.COUNT, 10 * 2**20)
    """A larger picture is measured from its header and gets no colour; a PDF is read from its beginning."""
    max_pixels: int = _setting("PREVIEW_MAX_PIXELS", kinds.COUNT, 50_000_000)
    """A larger picture gets no colour. Nor does WebP over 20 megapixels or AVIF over 13, which take 400 MiB."""
    max_line_bytes: int = _setting("PREVIEW_MAX_LINE_BYTES", kinds.COUNT, 2**20)
    """A longer input line is skipped and reported."""
    max_retry_after: int = _setting("PREVIEW_MAX_RETRY_AFTER", kinds.COUNT_OR_0, 60)
    """Seconds. A link that is told to wait for longer is `rate_limited` at once."""
    max_crawl_delay: float = _setting("PREVIEW_MAX_CRAWL_DELAY", kinds.NUMBER, 30)
    """Seconds. A longer `Crawl-delay` counts as this. 0 ignores them all."""
    max_host_wait: float = _setting("PREVIEW_MAX_HOST_WAIT", kinds.NUMBER, 3600)
    """Seconds. A link that a `Crawl-delay` would hold for longer is `pending` at once."""

    # Scrapy's own, with other defaults or another meaning.
    redirect_times: int = _setting("REDIRECT_MAX_TIMES", kinds.COUNT_OR_0, 10)
    """A link with more is a `redirect_error`."""
    max_url_length: int = _setting("URLLENGTH_LIMIT", kinds.LIMIT, 8192)
    """A longer link is `invalid_url`."""
    concurrency: int = _setting("CONCURRENT_REQUESTS", kinds.COUNT, 384)
    """A ceiling. The number in use follows what the line carries."""
    host_concurrency: int = _setting("CONCURRENT_REQUESTS_PER_DOMAIN", kinds.COUNT, 4)
    """For each host: pages, robots.txt, assets and the browser's requests together."""
    user_agent: str = _setting("USER_AGENT", kinds.HEADER, USER_AGENT)
    """Some sites prerender their pages for Facebook's name, and some block lists refuse it."""
    obey_robots: bool = _setting("ROBOTSTXT_OBEY", kinds.SWITCH, True)
    """Whether robots.txt is obeyed. `PREVIEW_ROBOTS_EXEMPT` is for single hosts."""
    robots_name: str = _setting("ROBOTSTXT_USER_AGENT", kinds.TEXT, "previewbot")
    """The agent whose rules in robots.txt apply."""
    extra_headers: dict[str, str] = _setting("DEFAULT_REQUEST_HEADERS", kinds.HEADERS, {})
    """Sent with every request, to every host. `Cookie` and `Authorization` are refused."""
    retry_times: int = _setting("RETRY_TIMES", kinds.COUNT_OR_0, 1)
    """For `RETRY_HTTP_CODES` and dropped connections, not for timeouts."""
    verify_certificates: bool = _setting("DOWNLOAD_VERIFY_CERTIFICATES", kinds.SWITCH, True)
    """Against the system's trust store (on macOS, Python's or certifi's), or `SSL_CERT_FILE` outside the browser."""
    max_active_bytes: int = _setting("RESPONSE_MAX_ACTIVE_SIZE", kinds.LIMIT, 128 * 2**20)
    """For the pages of the links under way, and half as much for large files until they are decoded."""

    # Scrapy's own, as it describes them.
    request_timeout: float = _setting("DOWNLOAD_TIMEOUT", kinds.SECONDS)
    max_bytes: int = _setting("DOWNLOAD_MAXSIZE", kinds.LIMIT)
    bind_address: str = _setting("DOWNLOAD_BIND_ADDRESS", kinds.ADDRESS)
    delay: float = _setting("DOWNLOAD_DELAY", kinds.NUMBER)
    jitter: float = _setting("DOWNLOAD_DELAY_JITTER", kinds.NUMBER)
    slots: dict[str, dict[str, Any]] = _setting("DOWNLOAD_SLOTS", kinds.SLOTS)
    throttle: bool = _setting("AUTOTHROTTLE_ENABLED", kinds.SWITCH)
    throttle_start_delay: float = _setting("AUTOTHROTTLE_START_DELAY", kinds.NUMBER)
    throttle_max_delay: float = _setting("AUTOTHROTTLE_MAX_DELAY", kinds.NUMBER)
    throttle_concurrency: float = _setting("AUTOTHROTTLE_TARGET_CONCURRENCY", kinds.NUMBER)
    throttle_debug: bool = _setting("AUTOTHROTTLE_DEBUG", kinds.SWITCH)
    retry_enabled: bool = _setting("RETRY_ENABLED", kinds.SWITCH)
    retry_codes: frozenset[int] = _setting("RETRY_HTTP_CODES", kinds.STATUSES)
    redirect_enabled: bool = _setting("REDIRECT_ENABLED", kinds.SWITCH)
    follow_refresh: bool = _setting("METAREFRESH_ENABLED", kinds.SWITCH)
    keep_cookies: bool = _setting("COOKIES_ENABLED", kinds.SWITCH)
    compression: bool = _setting("COMPRESSION_ENABLED", kinds.SWITCH)
    http_cache: bool = _setting("HTTPCACHE_ENABLED", kinds.SWITCH)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        _check_names(settings)
        values = {key: setting.read(settings) for key, setting in SETTINGS.items()}
        if values["thumbnails"] and not values["images_store"]:
            raise UsageError("IMAGES_THUMBS needs IMAGES_STORE, the folder or s3:// prefix that takes the thumbnails.")
        deprecated = Setting("RANDOMIZE_DOWNLOAD_DELAY", kinds.SWITCH)
        if settings.getpriority(deprecated.name) and not deprecated.read(settings):
            values["jitter"] = 0
        return cls(settings=settings, tuning=Tuning.from_settings(settings), trust_store=_find_trust_store(), **values)

    @cached_property
    def headers(self) -> dict[str, str]:
        """Sent with every request."""
        agent = self.user_agent
        if self.contact and agent == USER_AGENT:
            agent = f"{agent.removesuffix(')')}; +{self.contact})"
        encoding = {"Accept-Encoding": "gzip, deflate, br"} if self.compression else {}
        return {"User-Agent": agent, "Accept-Language": self.language} | encoding | self.extra_headers

    @property
    def robots_agent(self) -> str:
        return self.robots_name or self.user_agent

    @property
    def retries(self) -> int:
        return self.retry_times if self.retry_enabled else 0

    @property
    def max_redirects(self) -> int:
        return self.redirect_times if self.redirect_enabled else 0

    @property
    def max_page_bytes(self) -> int:
        return min(self.page_bytes, self.max_bytes)

    @property
    def max_file_bytes(self) -> int:
        return min(self.file_bytes, self.max_bytes)

    @property
    def default_wait(self) -> float:
        return max(60, 2 * self.timeout)

    @property
    def workers(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.parsers or min(cores, 4)

    @property
    def sockets(self) -> int:
        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        return max(8, (_MOST_FILES if soft == resource.RLIM_INFINITY else min(soft, _MOST_FILES)) - _RESERVED_FILES)

    @property
    def variant(self) -> dict[str, object]:
        """The settings that change a result, so that one stored under others is not fresh."""
        names = ("language", "image_limit", "favicon_size", "images_store", "thumbnails", "tuning")
        access = (self.policy, bool(self.proxy), self.obey_robots, self.verify_certificates, *self.robots_exempt)
        if str(self.archive) != SETTINGS["archive"].default:  # It may have the copies that another lacks.
            access += (str(self.archive),)
        variant = {name: getattr(self, name) for name in names} | {"access": access}  # That is for failures only.
        return variant | {"sites": self.sites} if self.sites else variant

    def is_changed(self, key: str) -> bool:
        return bool(getattr(self, key) != SETTINGS[key].default)

    def pace_for(self, host: str) -> Pace:
        usual = Pace(self.host_concurrency, self.delay, min(self.jitter, 1))
        if host in PUBLISHED_LIMITS:
            at_once, delay = PUBLISHED_LIMITS[host]
            usual = Pace(min(usual.concurrency, at_once), max(usual.delay, delay), jitter=0)
        if host in self.slots:
            usual = usual._replace(**self.slots[host])
        return usual._replace(concurrency=own) if (own := self.sites[host].concurrency) else usual

    def policy_for(self, host: str, page_host: str) -> AddressPolicy:
        networks = self.sites.networks_for(host, page_host)
        return AddressPolicy(self.policy.allowed + networks) if networks else self.policy

    def obeys_robots_of(self, host: str) -> bool:
        if (own := self.sites[host].robots) is not None:
            return own
        return self.obey_robots and not find_by_host(self.robots_exempt, host)


SETTINGS: dict[str, Setting] = {each.name: each.metadata["row"] for each in fields(Config) if each.metadata}
OWN_SETTINGS = [*(each.name for each in SETTINGS.values() if each.name.startswith("PREVIEW_")), *Tuning.SETTINGS]
_READ_BY_US = {each.name: each for each in SETTINGS.values()}
_KNOWN = {
    *filter(str.isupper, vars(default_settings)),
    *OWN_SETTINGS,
    "IMAGES_STORE",
    "IMAGES_THUMBS",
    "PLAYWRIGHT_LAUNCH_OPTIONS",
}


def defaults() -> dict[str, Any]:
    return {each.name: each.default for each in SETTINGS.values() if each.default is not None}


def _check_names(settings: BaseSettings) -> None:
    """An unknown PREVIEW_ setting is an error. Any other may belong to a component of the user's."""
    for name in map(str, settings):
        if name in _KNOWN:
            continue
        if name.upper().startswith("PREVIEW_"):
            raise UsageError(f"There is no setting {name}.{nearest(name.upper(), OWN_SETTINGS)}")
        _hint_once(name)


def check_setting(name: str, value: Any) -> None:
    """One setting by itself, for a caller that can say where it came from. Raises UsageError."""
    if name not in _KNOWN and not name.upper().startswith("PREVIEW_") and (meant := near_miss(name)) in _READ_BY_US:
        raise UsageError(f"There is no setting {name}. Did you mean {meant}?")
    alone = BaseSettings({name: value})
    _check_names(alone)
    Tuning.from_settings(alone)
    if name in _READ_BY_US:
        _READ_BY_US[name].read(alone)


def near_miss(name: str) -> str | None:
    """The setting that an unknown name was probably meant to be."""
    if f"PREVIEW_{name.upper()}" in OWN_SETTINGS:
        return f"PREVIEW_{name.upper()}"
    return next(iter(get_close_matches(name.upper(), _KNOWN, 1, _LIKENESS)), None)


@cache
def _hint_once(name: str) -> None:
    if meant := near_miss(name):
        logger.warning("previewbot does not read the setting %s. Did you mean %s?", name, meant)


def raise_file_limit() -> None:
    """For a process that is ours. A library leaves its host's limits alone."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(_MOST_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _find_trust_store() -> str:
    """libcurl does not read SSL_CERT_FILE, and its wheel cannot know where this system keeps its roots."""
    if named := os.environ.get("SSL_CERT_FILE"):
        if not Path(named).is_file():
            raise UsageError(f"SSL_CERT_FILE names {named}, which is not a file.")
        return named
    usual = (ssl.get_default_verify_paths().cafile, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem")
    found = [path for path in usual if path and Path(path).is_file()]
    if sys.platform == "darwin":  # Apple keeps the Keychain up to date, and not this file.
        found = [path for path in found if path.removeprefix("/private") != "/etc/ssl/cert.pem"]
    return found[0] if found else certifi.where()
