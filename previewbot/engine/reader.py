"""From a link to its status and its page's own words. Images, icon and colour are later stages."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

from previewbot.browser import Moved
from previewbot.config import Config
from previewbot.engine.facts import Facts
from previewbot.engine.files import bytes_to_read, describe_file, kind_of_answer
from previewbot.engine.oembed import Lack, OEmbeds
from previewbot.engine.parser import Parser
from previewbot.engine.rendering import Renderer, is_shell
from previewbot.engine.visit import Origin, Page, Reading, Validators, Visit
from previewbot.extraction import Answer
from previewbot.items import CONTENT_KEYS, Preview, timestamp
from previewbot.media.kinds import media_type
from previewbot.net.failures import FetchError, Reason, http_failure
from previewbot.net.fetcher import Fetcher
from previewbot.net.messages import Response
from previewbot.net.redirects import RedirectChain
from previewbot.options import Options
from previewbot.sharing import clean_address, strip_tracking
from previewbot.store.results import StoredPreview
from previewbot.urls import Url
from previewbot.workers.pool import WorkerPool

# A well-known provider serves in place of these.
_CLOSED_PAGES = frozenset({"blocked", "login_required", "consent_wall", "needs_js", "robots_denied", "rate_limited"})
_WALLS_UNDER_ANY_STATUS = frozenset({"blocked"})
_COPIED = (CONTENT_KEYS - {"image", "images", "video", "favicon"}) | {"domain", "sources"}


@dataclass(frozen=True, slots=True)
class Bulk:
    """What a bulk run offers to a link, and to the fetcher."""

    leave_host: Callable[[], None]  # To be called if the link turns out to lead elsewhere.
    resume: list[Url] | None = None  # The hops so far, of a link that was postponed.


@dataclass(slots=True)
class _Attempt:
    """One way along a link's redirects."""

    visit: Visit
    chain: RedirectChain
    stored: StoredPreview | None
    may_postpone: bool = False
    booked: bool = False
    facts: Facts = field(default_factory=Facts)
    validators: Validators = Validators()  # noqa: RUF009


class _NotModified(Exception):
    """The stored record is still true."""


class Reader:
    def __init__(
        self,
        config: Config,
        options: Options,
        fetcher: Fetcher,
        workers: WorkerPool,
        parser: Parser,
        oembeds: OEmbeds,
        renderer: Renderer,
    ) -> None:
        self._config = config
        self._options = options
        self._fetcher = fetcher
        self._workers = workers
        self._parser = parser
        self._oembeds = oembeds
        self._renderer = renderer
        self._read_limit = partial(bytes_to_read, config, options.fields)

    async def read(
        self, visit: Visit, record: Preview, stored: StoredPreview | None, bulk: Bulk | None
    ) -> tuple[Reading, Page | None]:
        """Fills the new `record`. With `bulk`, it may raise Postponed."""
        resume = bulk.resume if bulk else None
        on_leaving = bulk.leave_host if bulk else None
        chain = RedirectChain(resume or [visit.url], self._config, clean=True, on_leaving=on_leaving)
        attempt = _Attempt(visit, chain, stored, may_postpone=bool(bulk), booked=bool(resume))
        try:
            outcome = await self._try(attempt)
            shareable = not _may_need_its_tracking(outcome, chain)
            if not shareable and chain.was_cleaned:
                second = _Attempt(visit, RedirectChain([visit.url], self._config), stored)
                second_outcome = await self._try(second)
                if isinstance(second_outcome, Page) or second_outcome.status != "robots_denied":
                    attempt, outcome = second, second_outcome
        except _NotModified:
            assert stored
            return _confirmed(stored), None
        if isinstance(outcome, FetchError) and outcome.status in _CLOSED_PAGES:
            outcome = await self._ask_provider(attempt, outcome)
        _note_position(record, attempt.chain)
        attempt.facts.add_to(record)
        if isinstance(outcome, FetchError):
            record.fail(outcome.status, str(outcome))
            unconfirmed = outcome.reason if outcome.unconfirmed else None
            return Reading(record, shareable=shareable, unconfirmed=unconfirmed), None
        _copy_content(outcome, record)
        return Reading(record, validators=attempt.validators, shareable=shareable), outcome

    async def _try(self, attempt: _Attempt) -> Page | FetchError:
        try:
            page = await self._follow(attempt)
        except FetchError as error:
            return await self._name_the_wall(attempt, error)
        if self._oembeds.would_help(page):
            page = await self._oembeds.add_to(attempt.visit, page, attempt.facts)
        return page

    async def _follow(self, attempt: _Attempt) -> Page:
        """To the end of the link's redirects, refreshes and scripts. Raises the page's verdict, if it has one."""
        while True:
            response = await self._fetch(attempt)
            page = await self._parse(attempt, response)
            verdict = page.found.verdict
            if page.found.refresh and self._config.follow_refresh and not (verdict and verdict.status == "blocked"):
                attempt.chain.follow(page.found.refresh, response)
                continue
            self._check_whole(attempt, page, response)
            if stand_in := await self._stand_in_for_an_empty_page(attempt, page):
                return stand_in
            if await self._renderer.is_wanted(attempt.visit, page, attempt.facts):
                result = await self._render(attempt, page, response)
                if result:
                    return result
            elif verdict:
                raise FetchError(verdict.status, verdict.error)
            else:
                attempt.validators = Validators(response.headers.get("etag"), response.headers.get("last-modified"))
                return page

    async def _fetch(self, attempt: _Attempt) -> Response:
        conditions = partial(_conditions, attempt.stored)
        booked, attempt.booked = attempt.booked, False
        response = await self._fetcher.page(
            attempt.chain,
            attempt.visit.budget,
            self._read_limit,
            conditions,
            may_postpone=attempt.may_postpone,
            booked=booked,
        )
        if response.status == 304 and conditions(attempt.chain.url):
            raise _NotModified
        attempt.facts.values["content_type"] = media_type(response.headers.get("content-type"))
        if not response.ok:
            raise http_failure(response.error_page)
        return response

    async def _parse(self, attempt: _Attempt, response: Response) -> Page:
        kind = kind_of_answer(response.headers, response.content)
        answer = _answer(attempt.chain, response.status, response.headers)
        if kind != "page":
            url = attempt.chain.url._replace(userinfo="")
            found = await describe_file(kind, url, response, self._options.fields, self._workers, self._config)
            return Page(url, response.body, answer, found, kind)
        url = attempt.chain.urls[-1]._replace(userinfo="")  # Verdicts see the address as it was sent.
        return Page(url, response.body, answer, await self._parser.parse(url, response.body, answer, attempt.facts))

    def _check_whole(self, attempt: _Attempt, page: Page, response: Response) -> None:
        """What arrived of a page that broke off is used, if it has a title and does not look like a wall."""
        if not response.broken or page.kind not in ("page", "image", "document"):
            return
        untitled = self._options.wants("title") and not page.found.title
        if page.kind == "page" and (page.found.verdict or untitled):
            raise response.broken
        attempt.facts.values["partial"] = True

    async def _stand_in_for_an_empty_page(self, attempt: _Attempt, page: Page) -> Page | None:
        """A provider's shell, or its page with only the site's general words, says less than its oEmbed."""
        found = page.found
        if is_shell(found) and self._options.render == "auto":
            return await self._oembeds.stand_in(attempt.visit, attempt.chain.urls, Lack.SHELL)
        if found.generic and not found.verdict:
            return await self._oembeds.stand_in(attempt.visit, attempt.chain.urls, Lack.GENERIC_PAGE)
        return None

    async def _render(self, attempt: _Attempt, page: Page, response: Response) -> Page | None:
        """None if its scripts lead on. No validators are kept: they vouch for the markup, not for what it loads."""
        try:
            result = await self._renderer.render(attempt.visit, page, response, attempt.facts)
            if not isinstance(result, Moved):
                return result
            if is_shell(page.found):
                attempt.facts.values["rendered"] = True
                attempt.chain.follow(result.url, response)
                return None
            # The page has a preview of its own, which stands unless the place that it leads to has one too.
            onward = replace(attempt, chain=attempt.chain.copy(), facts=Facts({"rendered": True}), may_postpone=False)
            onward.chain.follow(result.url, response)
            result = await self._follow(onward)
        except FetchError as error:
            if is_shell(page.found):
                raise
            attempt.facts.values["rendered"] = False
            attempt.facts.warn(f"The page is previewed without the browser: {error}", partial=error.transient)
            return page
        attempt.chain, attempt.facts = onward.chain, onward.facts
        return result

    async def _name_the_wall(self, attempt: _Attempt, error: FetchError) -> FetchError:
        """A bot challenge may come under any HTTP status, and in place of robots.txt too."""
        if error.page:
            answer = _answer(attempt.chain, error.page.status, error.page.headers)
            url = attempt.chain.urls[-1]._replace(userinfo="")
            verdict = (await self._parser.parse(url, error.page.body, answer, Facts())).verdict
            if verdict and verdict.status in _WALLS_UNDER_ANY_STATUS:
                return FetchError(verdict.status, verdict.error)
        return error.with_traceback(None)

    async def _ask_provider(self, attempt: _Attempt, error: FetchError) -> Page | FetchError:
        try:
            return await self._oembeds.stand_in(attempt.visit, attempt.chain.urls, Lack.CLOSED_PAGE) or error
        except FetchError as meaning:
            return meaning


def _may_need_its_tracking(outcome: Page | FetchError, chain: RedirectChain) -> bool:
    """Some sites sign their tracking parameters, and some insist on adding them."""
    if isinstance(outcome, Page):
        return False
    return outcome.reason is Reason.REDIRECT_LOOP or 400 <= (chain.status or 0) < 500


def _answer(chain: RedirectChain, status: int, headers: dict[str, str]) -> Answer:
    return Answer(status, headers, str(chain.urls[0]._replace(userinfo="")))


def _conditions(stored: StoredPreview | None, url: Url) -> dict[str, str]:
    """Validators belong to the page that gave them, not to the redirects before it."""
    if not stored or (stored.record.final_url or "").partition("#")[0] != url._replace(userinfo="").resource:
        return {}
    headers = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
    return {name: value for name, value in headers.items() if value and value.isprintable()}


def _confirmed(stored: StoredPreview) -> Reading:
    record = deepcopy(stored.record)
    record.status = "ok"
    record.error = None
    record.stale = False
    record.http_status = 200
    record.fetched_at = record.last_ok_at = timestamp()
    return Reading(record, Origin.CONFIRMED, Validators(stored.etag, stored.last_modified), stored.pipelines)


def _note_position(record: Preview, chain: RedirectChain) -> None:
    record.http_status = chain.status
    if chain.status or len(chain.urls) > 1:
        _set_final_url(record, chain.url)
        record.domain = chain.url.domain


def _copy_content(page: Page, record: Preview) -> None:
    for key in _COPIED:
        setattr(record, key, getattr(page.found, key))
    record.video = next(iter(page.found.videos), None)
    record.fetched_at = record.last_ok_at = timestamp()
    if page.rendered or page.answer is None:  # A script or a provider may have named another address.
        _set_final_url(record, strip_tracking(page.url))


def _set_final_url(record: Preview, url: Url) -> None:
    record.final_url = str(url._replace(userinfo=""))
    record.clean_url = clean_address(url)
