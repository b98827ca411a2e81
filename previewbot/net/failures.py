"""Why a fetch gave no usable answer."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from http.client import responses
from typing import NamedTuple

from previewbot.addresses import is_vpn_placeholder
from previewbot.items import Status
from previewbot.net.body import Body
from previewbot.text import one_line, redact, shorten

UNANSWERED = frozenset({"dns_error", "connection_error", "timeout", "tls_error"})
REFUSALS = frozenset({429, 502, 503, 504})  # A server that is overloaded or restarting answers these.
_HTTP_STATUSES: dict[int, Status] = {
    401: "login_required",
    403: "blocked",
    404: "not_found",
    410: "not_found",
    429: "rate_limited",
    999: "blocked",
}


class Reason(Enum):
    """What went wrong, where that decides what is done next."""

    OTHER = auto()
    NOT_SENT = auto()  # The lookup or the connection failed at once, so trying again repeats no request.
    DROPPED = auto()  # The connection broke.
    STARVED = auto()  # It timed out in a crowd of our own lookups or transfers.
    OUT_OF_TIME = auto()  # It says more about the time that its link had left than about the server.
    OUT_OF_MEMORY = auto()  # We broke a large body off, because too many were waiting to be decoded.
    OUT_OF_FILES = auto()
    HTTP2_BROKEN = auto()
    HTTP2_SILENT = auto()  # A connection that was open already gave nothing.
    ISSUER_MISSING = auto()
    RESOLVER_REFUSED = auto()
    PROXY_FAILED = auto()
    NO_ROUTE = auto()  # This machine has no network.
    REDIRECT_LOOP = auto()
    IGNORED = auto()  # By a downloader middleware.
    BROWSER_DIED = auto()


class Network(Enum):
    """How our own network was while a request was under way."""

    UP = auto()
    SHAKY = auto()
    DOWN = auto()
    UNKNOWN = auto()  # Nothing has answered yet, or there was no time to find out.


class ErrorPage(NamedTuple):
    """The answer behind an HTTP failure, which may turn out to be a bot challenge."""

    status: int
    headers: dict[str, str]
    body: Body


@dataclass(eq=False)
class FetchError(Exception):
    """An expected failure, with the record's status and the cause in one sentence."""

    status: Status
    cause: str
    _: KW_ONLY
    reason: Reason = Reason.OTHER
    transient: bool = False  # It may well be gone next time.
    network: Network = Network.UP
    of_origin: bool = False  # It failed to resolve, connect, shake hands or give its robots.txt.
    long_pause: bool = False  # It asks for a longer pause than we make, so patience would not help.
    page: ErrorPage | None = None

    @property
    def unconfirmed(self) -> bool:
        """It has not been shown that our own network was working."""
        return self.network in (Network.DOWN, Network.UNKNOWN)

    @property
    def local(self) -> bool:
        """Our own machine, resolver or proxy turned us away."""
        return self.reason in (Reason.RESOLVER_REFUSED, Reason.PROXY_FAILED, Reason.NO_ROUTE)

    def __str__(self) -> str:
        return shorten(one_line(redact(self.cause)), 400)

    def __reduce__(self) -> tuple[object, ...]:
        return FetchError, (self.status, self.cause), vars(self)


def unanswered(status: Status, cause: str, reason: Reason = Reason.OTHER, *, transient: bool = True) -> FetchError:
    """A failure that an outage of ours would cause too."""
    return FetchError(status, cause, reason=reason, transient=transient, network=Network.UNKNOWN)


def left_out(cause: str) -> FetchError:
    """For a request that was never sent."""
    return FetchError("pending", cause, transient=True)


def http_failure(page: ErrorPage, subject: str = "The server") -> FetchError:
    answer = f"{page.status} {responses.get(page.status, '')}".strip()
    transient = page.status in (408, 429) or 500 <= page.status < 600
    status = _HTTP_STATUSES.get(page.status, "http_error")
    return FetchError(status, f"{subject} answered {answer}.", transient=transient, page=page)


def private_address(host: str, address: str | None) -> FetchError:
    subject = f"{host} is" if address in (None, host.strip("[]")) else f"{host} resolves to {address}, which is"
    advice = "add its range to PREVIEW_ALLOW_NETWORKS to allow it"
    if address and is_vpn_placeholder(host, address):
        advice = (
            "a VPN or proxy in fake-IP mode answers every name so. Turn that mode off, or add 198.18.0.0/15 to "
            "PREVIEW_ALLOW_NETWORKS, which leaves it to the VPN to keep links out of your network"
        )
    return FetchError("private_address", f"{subject} not a public address; {advice}.")
