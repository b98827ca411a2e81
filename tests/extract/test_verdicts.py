"""Walls, dead ends and shells, and the pages that only look like them."""

import pytest

from previewbot.extract import Answer, extract

SITE = "https://gull.example"
LINK = f"{SITE}/stories/ferry"
TEXT = "<p>The ferry will run again from Monday, now that the landing stage has been raised by a metre.</p>"
ARTICLE = f"<article>{TEXT * 2}</article>"
SCRIPT = "<script src=/app.js></script>"
PASSWORD = "<form class=login><input name=user><input type=password></form>"
BUTTONS = "<button>Accept all</button><button>Reject all</button>"
BANNER = f"<div class=cookie-banner><p>We use cookies.</p>{BUTTONS}</div>"


def case(html, status=200, to=None, asked=LINK, **headers):
    final = asked if to is None else to if "://" in to else SITE + to
    return html, final, Answer(status, {name.replace("_", "-"): value for name, value in headers.items()}, asked)


CASES = {
    "blocked": {
        "cloudflare header": case("", 503, cf_mitigated="challenge"),
        "aws header": case("", 202, x_amzn_waf_action="challenge"),
        "vercel header": case("", 429, x_vercel_mitigated="challenge"),
        "cloudflare script": case("<title>Gull</title><script>window._cf_chl_opt = {}</script>"),
        "anubis": case(f"<script id=anubis_challenge type=application/json>{{}}</script><main>{TEXT * 3}</main>"),
        "datadome": case("<title>gull.example</title><script src=//ct.captcha-delivery.com/c.js></script>"),
        "imperva": case("<iframe src='/_Incapsula_Resource?a=1'>Request unsuccessful.</iframe>"),
        "akamai": case("<title>Access Denied</title><h1>Access Denied</h1><p>Reference #18.2d351ab8"),
        "title": case(f"<title>Pardon Our Interruption</title><p>Something about your browser is odd.</p>{SCRIPT}"),
        "japanese title": case(f"<title>しばらくお待ちください...</title>{SCRIPT}", 503),
        "german captcha": case("<title>Gull</title><p>Bestätigen Sie, dass Sie ein Mensch sind.<div class=h-captcha>"),
        "chinese captcha": case("<title>海鸥</title><p>请完成下方验证后继续</p><div id=captcha></div>"),
    },
    "login_required": {
        "form": case(PASSWORD, to="/users/sign_in"),
        "name first": case("<title>Anmelden</title><input type=email>", to="https://login.id.example/authorize"),
        "drawn by a script": case(f"<div id=root></div>{SCRIPT}", to="/login?next=%2Fstories"),
        "by its title": case(f"<title>ログイン</title>{PASSWORD}", to="/members"),
        "long terms": case(PASSWORD + TEXT * 20, to="/login?next=/stories"),
        "only a form": case(f"<title>Gull</title>{PASSWORD}", to="/password"),
    },
    "consent_wall": {
        "host": case(f"<title>Gull</title>{TEXT * 20}{BUTTONS}", to="https://consent.gull.example/v2/collectConsent"),
        "path": case("<title>Gull</title>", to="/zustimmung?url=https%3A%2F%2Fgull.example"),
        "caption": case(f"<title>Avant de continuer</title>{BUTTONS}", to="/avis"),
    },
    "parked": {
        "title": case("<title>Gull.example is for sale!</title>"),
        "german": case("<title>gull.example</title><p>Willkommen. Diese Domain steht zum Verkauf.</p>"),
        "japanese": case("<h1>このドメインは販売中です</h1>"),
        "service": case("<div id=root></div><script src=//cdn.example/parking-lander/main.js></script>"),
        "forwarder": case('<script>window.onload=function(){window.location.href="/lander"}</script>'),
        "marketplace": case(TEXT * 20, to="https://www.hugedomains.com/domain_profile.cfm?d=gull.example"),
    },
    "not_found": {
        "title": case("<title>Error 404: Page Not Found – Gull</title>"),
        "after the site's name": case("<title>Gull: Seite nicht gefunden</title>"),
        "heading": case(
            f"<title>Gull</title><h1>Oops! That page can’t be found.</h1>{TEXT}<footer>{TEXT * 30}</footer>"
        ),
        "sentence": case("<title>Gull</title><p>Sorry, the page you are looking for does not exist.</p>"),
        "code alone": case("<h1>404</h1>"),
        "french": case("<title>Page introuvable</title>"),
        "chinese": case("<h1>抱歉，您访问的页面不存在</h1>"),
        "error page": case("<title>Gull</title>", to="/404.html"),
        "bounce": case(ARTICLE, to="/en/?utm_source=old"),
    },
    "needs_js": {
        "mount point": case(f"<title>Gull</title><div id=app>Loading…</div><footer>{TEXT}</footer>{SCRIPT}"),
        "scaffold's tags": case(
            f'<title>React App</title><meta name=description content="Web site created using create-react-app">{SCRIPT}'
        ),
        "script redirect": case("<script>location.replace(next())</script>"),
        "behind imperva": case("<title>Gull</title><div id=root></div><script src=/_Incapsula_Resource?a></script>"),
    },
    None: {
        "empty": case(""),
        "plain refusal": case("<title>Forbidden</title>", 403),
        "maintenance": case("<title>One moment please</title><p>We are back at noon.</p>", 503),
        "a song": case(f"<title>Just a Moment</title>{TEXT}{SCRIPT}"),
        "about captchas": case(f"<title>Are you a robot?</title><p>It says: verify you are human.</p>{ARTICLE}"),
        "about vendors": case(f"<title>Notes</title><p>Look for anubis_challenge or px-captcha.</p>{SCRIPT}{TEXT}"),
        "contact form": case("<p>Show that you are not a robot.</p><textarea></textarea><div class=g-recaptcha>"),
        "sign-in page itself": case(f"<title>Sign in</title>{PASSWORD}{SCRIPT}", asked=f"{SITE}/login"),
        "sign-in page moved": case(PASSWORD, asked=f"{SITE}/login", to="/account/signin"),
        "sign-in box": case(f"<title>Photos</title><header>{PASSWORD}</header><img src=a.jpg>", to="/photos"),
        "about signing in": case(f"<title>How to sign in</title>{PASSWORD}{ARTICLE}", to="/help/login"),
        "banner": case(f"<title>Cookies</title>{BANNER}{TEXT}", to="/recipes/cookies"),
        "about consent": case(f"<title>Consent</title>{BANNER}<article>{TEXT}</article>", to="/health/consent"),
        "about 404": case(f"<title>404 Not Found - HTTP</title>{ARTICLE}"),
        "a flat": case(f"<title>404 | Harbour Court</title>{TEXT}"),
        "a record": case('<title>Page Not Found</title><meta property=og:type content="music.album">'),
        "empty search": case("<title>Search</title><h1>Nothing found</h1>"),
        "front door": case(TEXT, asked=f"{SITE}/en-gb/start.html", to="/"),
        "short link": case(TEXT, asked="https://short.example/spring/sale", to="/"),
        "to a query": case(TEXT, to="/?p=12"),
        "a boat for sale": case("<title>This ferry is for sale</title>"),
        "about selling": case("<title>Notes</title><p>This domain is for sale, it said.</p>" + ARTICLE),
        "tagged application": case(f"<meta property=og:title content=Timetable><div id=root></div>{SCRIPT}"),
        "short page with analytics": case(f"<title>Gull</title><h1>Closed today</h1>{SCRIPT}"),
        "picture with analytics": case(f"<title>Comic 12</title><img src=12.png>{SCRIPT}"),
        "data is no script": case('<script type="application/json">{}</script>'),
    },
}


@pytest.mark.parametrize(
    ("page", "status"),
    [pytest.param(page, status, id=f"{status}: {name}") for status in CASES for name, page in CASES[status].items()],
)
def test_verdict(page, status):
    html, url, answer = page
    verdict = extract(html, url, answer=answer).verdict
    assert (verdict and verdict.status) == status
    assert extract(html, url, answer=answer, fields=frozenset()).verdict == verdict


def refresh(content):
    return f'<meta http-equiv=Refresh content="{content}">'


REFRESHES = {
    "quoted": (refresh("5 ; URL = '/new?a=1'"), f"{SITE}/new?a=1"),
    "bare": (refresh("0.5,/new"), f"{SITE}/new"),
    "slow": (refresh("6;url=/new"), None),
    "reload": (refresh("1"), None),
    "empty": (refresh("0;url="), None),
    "itself": (refresh("0;url=ferry#top"), None),
    "another scheme, from a stub": (refresh("0;url=mailto:gull@gull.example"), "mailto:gull@gull.example"),
    "another scheme, from a page": (
        refresh("0;url=mailto:gull@gull.example") + "<meta name=description content=Gulls>",
        None,
    ),
    "noscript on a stub": (f"<noscript>{refresh('0;url=/new')}</noscript>", f"{SITE}/new"),
    "noscript on a page": (f"<noscript>{refresh('0;url=/no-js')}</noscript>{TEXT}", None),
}


@pytest.mark.parametrize(("html", "target"), REFRESHES.values(), ids=REFRESHES)
def test_refresh(html, target):
    assert extract(html, LINK).refresh == target


def test_a_firewalls_refusal_served_as_200():
    html = (
        "<title>Attention Required!</title><h1>Sorry, you have been blocked</h1><p>You are unable to access this site"
    )
    assert extract(html, LINK).verdict.status == "blocked"
