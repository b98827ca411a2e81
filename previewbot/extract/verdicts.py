"""Why a page is not a preview. A false alarm is worse than a miss, so words alone never condemn a page with content."""

from collections.abc import Callable
from typing import NamedTuple

from previewbot.extract import phrases
from previewbot.extract.evidence import Evidence, plain
from previewbot.extract.lazy import regex
from previewbot.extract.page import Page, is_home
from previewbot.extract.results import Verdict, VerdictStatus
from previewbot.extract.shells import is_shell
from previewbot.urls import same_site

Test = Callable[[Evidence], bool]

_CAPTCHA = regex(r"captcha|turnstile|challenge")
_SIGN_IN_ADDRESS = regex(
    r"(?<![a-z])(?:(?:service|wp-)?log[-_]?[io]n|sign[-_]?in|sso|saml2?|o?auth2?|authorize|authwall|authenticate"
    r"|sessions?/new|anmelden|anmeldung|connexion|inloggen)(?![a-z-])"
)
_CONSENT_HOST = regex(r"(?:consent|guce|myprivacy|cookiewall|cmp)\.")
_CONSENT_PATH = regex(
    r"/(?:(?:cookie|privacy|gdpr|collect)[-_]?)?(?:consent|wall|gate|zustimmung)s?(?:[/.]|$)|/cookies?/?$"
)
_RETURN_ADDRESS = regex(r"(?i)=(?:https?(?::|%3a)|/|%2f)")
_MISSING_PATH = regex(r"(?i)/(?:(?:error[-_/]?)?404|(?:page[-_]?)?not[-_]?found)(?:\.[a-z]{3,4})?/?")
_MARKETS = ("sedo.com", "dan.com", "afternic.com", "hugedomains.com", "buydomains.com", "forsale.godaddy.com")
_SENTENCE_BREAK = regex(r"[.!?] |[。！]")


class Signal(NamedTuple):
    status: VerdictStatus
    error: str
    fires: Test


def header(name: str, *values: str) -> Test:
    return lambda seen: seen.headers.get(name, "").strip().lower() in values


def markup(*marks: str) -> Test:
    """A vendor's ids or addresses, on a page with nothing else to show."""
    return lambda seen: seen.is_thin and any(mark in seen.markup or mark in seen.code for mark in marks)


def bare_markup(*marks: str) -> Test:
    """For the marks that a vendor also adds to the pages that it lets through."""
    marked = markup(*marks)
    return lambda seen: marked(seen) and not _says_anything(seen)


def akamai_refusal(seen: Evidence) -> bool:
    return "access denied" in seen.title_parts and any(line.startswith("reference #") for line in seen.lines)


def challenge_title(seen: Evidence) -> bool:
    """A song or a film may be called "Just a moment" too, so something else must agree."""
    if not seen.is_thin or not any(map(phrases.CHALLENGE_TITLE.fullmatch, seen.captions)) or seen.has_content:
        return False
    if seen.status == 401 or (seen.status < 400 and seen.page.meta("og:description")):
        return False
    said = any(map(phrases.CHALLENGE_TEXT.search, seen.lines))
    return (
        said
        or bool(_CAPTCHA.search(seen.markup))
        or not any(b.is_paragraph and b.place.content for b in seen.page.blocks)
    )


def challenge_text(seen: Evidence) -> bool:
    """A contact or sign-in form asks for a captcha too, but for something else besides."""
    if not seen.is_thin or not any(map(phrases.CHALLENGE_TEXT.search, seen.lines)) or seen.has_content:
        return False
    if seen.inputs & {"textarea", "password", "email"}:
        return False
    others = [b for b in seen.page.blocks if b.is_paragraph and not phrases.CHALLENGE_TEXT.search(plain(b.text))]
    if seen.status >= 400:
        return True
    if _CAPTCHA.search(seen.markup):
        return len(others) < 2
    return not others and not _is_described(seen) and bool(seen.scripts)


def sign_in_redirect(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or _SIGN_IN_ADDRESS.search(f"{asked.host}{asked.path}".lower()):
        return False
    by_address = bool(_SIGN_IN_ADDRESS.search(f"{url.host}{url.path}".lower()))
    by_caption = any(len(caption) < 60 and phrases.SIGN_IN.search(caption) for caption in seen.captions)
    if not (by_address or by_caption) or seen.has_content:
        return False
    if "password" in seen.inputs:
        return True
    # Many forms ask for the name first, or are drawn by a script.
    returns = bool(_RETURN_ADDRESS.search(url.query))
    return by_address and ((by_caption and bool(seen.inputs)) or (returns and (by_caption or is_shell(seen))))


def consent_redirect(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or _CONSENT_HOST.match(asked.host) or _CONSENT_PATH.search(asked.path.lower()):
        return False
    returns = bool(_RETURN_ADDRESS.search(url.query))
    if _CONSENT_HOST.match(url.host):
        return returns or bool(phrases.ACCEPT.search(seen.buttons)) or not seen.has_content
    by_path = bool(_CONSENT_PATH.search(url.path.lower()))
    by_caption = any(map(phrases.CONSENT.search, seen.captions))
    if by_path and returns:
        return True
    if not (by_path or by_caption) or not phrases.ACCEPT.search(seen.buttons):
        return False
    return returns or (by_path and not seen.has_content)


def missing_caption(seen: Evidence) -> bool:
    if not any(map(_says_missing, seen.captions)) or seen.has_content:
        return False
    # A bare "404" may be a flat, a bus route or a record.
    worded = any(_says_missing(caption) and not caption.isdigit() for caption in seen.captions + seen.lines[:20])
    return worded or not (_is_described(seen) or any(block.is_paragraph for block in seen.page.blocks))


def missing_redirect(seen: Evidence) -> bool:
    url = seen.page.url
    return bool(seen.redirected_from and url and _MISSING_PATH.fullmatch(url.path)) and not seen.has_content


def home_bounce(seen: Evidence) -> bool:
    """Another site's short link may lead to a home page, and so may /en or /start."""
    asked, url = seen.redirected_from, seen.page.url
    if not asked or not url or not is_home(url._replace(query="")) or is_home(asked._replace(query="")):
        return False
    if url.query and not is_home(url) and any(character.isdigit() for character in url.query):
        return False  # /?p=12 is an article.
    segments = [each for each in asked.path.split("/") if len(each) > 2 and not each.startswith(("index.", "default."))]
    is_deep = len(segments) > 1 or any(len(each) > 12 or "-" in each or "." in each for each in segments)
    return is_deep and len(url.fragment) < 3 and same_site(asked, url)


def market_redirect(seen: Evidence) -> bool:
    asked, url = seen.redirected_from, seen.page.url
    return bool(
        asked
        and url
        and url.domain in _MARKETS
        and asked.domain != url.domain
        and asked.domain.split(".")[0] in str(url)
    )


def for_sale(seen: Evidence) -> bool:
    if any(map(phrases.PARKED.match, seen.captions)):
        return not seen.has_content and not any(b.is_paragraph and b.place.article for b in seen.page.blocks)
    if not seen.is_thin or any(block.is_paragraph and block.place.article for block in seen.page.blocks):
        return False
    sentences = (sentence for line in seen.lines for sentence in _SENTENCE_BREAK.split(line))
    return any(map(phrases.PARKED.match, sentences)) and not seen.has_content


def _challenge(vendor: str, fires: Test) -> Signal:
    return Signal("blocked", f"The site answered with {vendor} bot challenge.", fires)


# The first that fires is the verdict.
SIGNALS = (
    Signal("blocked", "The cf-mitigated header marks a Cloudflare bot challenge.", header("cf-mitigated", "challenge")),
    Signal(
        "blocked",
        "The x-amzn-waf-action header marks an AWS WAF bot challenge.",
        header("x-amzn-waf-action", "challenge", "captcha"),
    ),
    Signal(
        "blocked",
        "The x-vercel-mitigated header marks a Vercel bot challenge.",
        header("x-vercel-mitigated", "challenge"),
    ),
    _challenge("Cloudflare's", markup("_cf_chl_opt", "cf-browser-verification", "/orchestrate/chl_page", "__cf_chl_")),
    _challenge("an Anubis", markup("anubis_challenge", "/.within.website/x/")),
    _challenge("DataDome's", markup("captcha-delivery.com")),
    _challenge("HUMAN's", markup("px-captcha")),
    _challenge("Imperva's", bare_markup("_incapsula_resource")),
    _challenge("AWS WAF's", bare_markup("gokuprops", ".awswaf.com")),
    _challenge("Akamai's", bare_markup("sec-if-cpt-container", "/_sec/cp_challenge/", "/_sec/verify")),
    _challenge("Kasada's", bare_markup("window.kpsdk")),
    _challenge("Sucuri's", bare_markup("sucuri_cloudproxy_js")),
    _challenge("DDoS-Guard's", bare_markup("/.well-known/ddos-guard/")),
    Signal("blocked", "The site answered with Akamai's access-denied page.", akamai_refusal),
    Signal("blocked", "The page is titled as a bot check and has no content.", challenge_title),
    Signal("blocked", "The page only asks the visitor to prove to be human.", challenge_text),
    Signal("consent_wall", "The link redirected to a consent page.", consent_redirect),
    Signal("login_required", "The link redirected to a sign-in form.", sign_in_redirect),
    Signal("parked", "The link redirected to the domain's listing at a marketplace.", market_redirect),
    Signal("parked", "The page says that the domain is parked or for sale.", for_sale),
    Signal(
        "parked",
        "The page is a domain parking service's.",
        bare_markup(
            "sedoparking.com", "parkingcrew.net", "window.park =", "/parking-lander/", "/adsense/domains/caf.js"
        ),
    ),
    Signal("not_found", "The page's title or heading says that it was not found.", missing_caption),
    Signal("not_found", "The link redirected to the site's not-found page.", missing_redirect),
    Signal("not_found", "The deep link was redirected to the site's home page.", home_bounce),
    Signal("needs_js", "The page is a script shell with no preview of its own.", is_shell),
)


def find_verdict(page: Page) -> Verdict | None:
    seen = Evidence(page)
    if seen.is_article:
        return None
    return next((Verdict(signal.status, signal.error) for signal in SIGNALS if signal.fires(seen)), None)


def _says_missing(caption: str) -> bool:
    rest, codes = phrases.STATUS_CODE.subn("", caption) if "4" in caption else (caption, 0)
    rest = phrases.APOLOGY.sub("", rest.strip(" -–—:|.,!()[]"))
    return bool(phrases.NOT_FOUND_TITLE.fullmatch(rest) if rest else codes)


def _is_described(seen: Evidence) -> bool:
    return bool(seen.page.meta("og:title", "og:description", "description"))


def _says_anything(seen: Evidence) -> bool:
    return bool(seen.page.meta("og:title")) or any(
        block.is_paragraph and not phrases.CHALLENGE_TEXT.search(text := plain(block.text)) and "javascript" not in text
        for block in seen.page.blocks
    )
