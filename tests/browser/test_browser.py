"""Rendering, in real Chromium."""

import asyncio
import os
import socket
import sys
from pathlib import Path

import psutil
import pytest

import previewbot
from previewbot.browser.finder import find_browsers
from tests.web import FORBIDDEN, Reply, distinct, ended, needs_browser, picture, redirect

TEXT = "The board shows every departure for the next two hours, platform by platform."


def shell(script):
    fill = f"const fill = title => {{ document.title = title; root.innerHTML = '<p>{TEXT}</p>' }};"
    return f'<body><div id="root"></div><script>{fill}{script}</script></body>'


def outcomes(run):
    assert (run.status, "Traceback" in run.stderr) == (0, False), run.stderr
    return [(record["status"], record["title"]) for record in run.records]


def test_a_crawl_that_renders_nothing_starts_no_browser(web, bot):
    bot.env["PYTHONPROFILEIMPORTTIME"] = "1"
    run = bot.crawl([web.add("/page", f"<title>Plain</title><p>{TEXT}</p>")], render="auto")
    assert (run.record["title"], run.record["rendered"]) == ("Plain", False)
    assert "previewbot.net" in run.stderr
    assert not any(f" {heavy}\n" in run.stderr for heavy in ("playwright", "boto3", "sqlalchemy", "rdflib", "rich"))


def test_without_a_browser(web, bot):
    bot.env |= {"PATH": str(Path(sys.executable).parent), "PLAYWRIGHT_BROWSERS_PATH": str(bot.folder)}
    links = [web.add("/app", shell("fill('Late')"))] * 3
    always = bot.crawl(links, render="always")
    assert (always.status, web.requests) == (2, [])
    auto = bot.crawl(links, render="auto")
    assert outcomes(auto) == [("needs_js", None)] * 3
    assert auto.stderr.count("playwright install") == always.stderr.count("playwright install") == 1


@needs_browser
@pytest.mark.slow
def test_shells(web, bot):
    web.add("/data", Reply("Slow data", delay=1.5))
    web.add("/moved", redirect("/data"))
    web.add("/stall", Reply(fault="stall"))
    web.add("/story", f"<title>The story</title><p>{TEXT}</p>")
    web.add("/robots.txt", Reply("User-agent: *\nDisallow: /closed", type="text/plain"))
    scripts = {
        "setTimeout(() => fill('Late'), 700)": ("ok", "Late"),
        "fetch('/data').then(answer => answer.text()).then(fill)": ("ok", "Slow data"),
        "fetch('/stall'); alert(1); fill('Anyway'); setInterval(() => root.append('.'), 50)": ("ok", "Anyway"),
        "location.replace('/st' + 'ory')": ("ok", "The story"),
        "location.replace('/clo' + 'sed')": ("robots_denied", None),
        "if (sessionStorage.a) fill('Reloaded'); else { sessionStorage.a = 1; location.reload() }": (
            "ok",
            "Reloaded",
        ),
        "fill('Huge'); root.append(Object.assign(document.createElement('template'), {id: 'x'.repeat(9e6)}))": (
            "ok",
            "Huge",
        ),
        "let n = 0; (function next() { ++n < 9 ? requestAnimationFrame(next) : fill('Drawn') })()": ("ok", "Drawn"),
        "const seen = new IntersectionObserver(() => fill('In view')); seen.observe(root)": ("ok", "In view"),
        "fetch('/moved').then(answer => answer.text()).then(fill)": ("ok", "Slow data"),
        "document.title = 'A game'": ("ok", "A game"),
        "document.title = 'Loading…'": ("needs_js", None),
        "window.nothing = 1": ("needs_js", None),
    }
    links = [web.add(f"site{number}.test/app", shell(script)) for number, script in enumerate(scripts)]
    assert outcomes(bot.crawl(links, render="auto")) == list(scripts.values())
    assert len(web.asked("site0.test/app")) == 1
    assert web.asked("/closed") == []


@needs_browser
@pytest.mark.slow
def test_a_looping_script_costs_only_its_own_rendering(web, bot):
    links = [
        web.add("a.test/", shell("for (;;);")),
        web.add(
            "b.test/",
            f"<title>Static</title><p>{TEXT}</p><script>setTimeout(() => {{ for (;;); }})</script>",
        ),
        web.add("c.test/", shell("fill('Fine')")),
    ]
    run = bot.crawl(links, render="always", settings={"PREVIEW_TIMEOUT": 6, "PREVIEW_BROWSER_PAGES": 1})
    assert outcomes(run) == [("needs_js", None), ("ok", "Static"), ("ok", "Fine")]
    assert [record["rendered"] for record in run.records] == [False, False, True]


@needs_browser
@pytest.mark.slow
def test_requests_that_still_wait_for_their_turn_end_with_the_page(web, bot):
    web.add("/stall", Reply(fault="stall"))
    script = "for (let n = 0; n < 30; n++) fetch('/stall?' + n); fill('Shown')"
    run = bot.crawl([web.add(f"site{number}.test/", shell(script)) for number in range(4)], render="auto")
    assert outcomes(run) == [("ok", "Shown")] * 4
    assert "ERROR" not in run.stderr
    assert "Task" not in run.stderr


@needs_browser
@pytest.mark.slow
def test_a_page_that_crashes_its_tab_is_told_from_a_slow_one(web, bot):
    hoard = "const all = []; setTimeout(() => { for (;;) all.push(new Array(1e6).fill(0.5)) }, 300)"
    run = bot.crawl([web.add("a.test/", shell(hoard)), web.add("b.test/", shell("fill('Fine')"))], render="auto")
    assert outcomes(run) == [("needs_js", None), ("ok", "Fine")]
    assert "broke the browser tab" in run.records[0]["error"]


@needs_browser
@pytest.mark.slow
def test_the_screenshot_gives_the_colour_and_needless_resources_are_skipped(web, bot):
    web.add(
        "/style.css",
        Reply(
            "body { background: #7b2d6e } @font-face { font-family: f; src: url(/f.woff) } p { font-family: f }",
            type="text/css",
        ),
    )
    web.add("/favicon.ico", picture(32, 32))
    page = (
        f'<title>Jam</title><link rel="stylesheet" href="/style.css"><p>{TEXT}</p><video src="/v.mp4" autoplay></video>'
    )
    links = [web.add("/plain", page), web.add("/declared", '<meta name="theme-color" content="#204060">' + page)]
    web.add("/hero.png", Reply(picture(color="#1f7a4d"), type="image/png", delay=0.3))
    links.append(web.add("/hero", f'<title>Hills</title><img src="/hero.png" width="1200" height="700"><p>{TEXT}</p>'))
    plain, declared, hero = bot.crawl(links, render="auto", theme="page").records
    assert (hero["sources"]["theme_color"], hero["theme_color"][3]) == ("page", "7")
    assert (plain["rendered"], plain["sources"]["theme_color"], plain["theme_color"][:2]) == (True, "page", "#7")
    assert (declared["rendered"], declared["theme_color"]) == (False, "#204060")
    assert web.asked("/f.woff") == web.asked("/v.mp4") == []


@needs_browser
def test_nothing_that_a_page_does_reaches_a_forbidden_address(web, bot):
    """The same page aimed at an allowed address shows that each way out is really tried."""
    web.add(
        "/sw.js", lambda request: Reply(f"fetch('{request.target.partition('?')[2]}worker')", type="text/javascript")
    )
    web.add("/bounce", lambda request: redirect(request.target.partition("?")[2] + "bounced"))
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind((FORBIDDEN, 0))
        script = f"""
            new Image().src = to + 'image'; fetch(to + 'fetch'); fetch('/bounce?' + to); open(to + 'popup');
            new WebSocket(to.replace('http', 'ws') + 'socket'); navigator.sendBeacon(to + 'beacon');
            new Worker('/sw.js?' + to); new SharedWorker('/sw.js?' + to);
            navigator.serviceWorker?.register('/sw.js?' + to);
            document.body.appendChild(document.createElement('iframe')).src = to + 'frame';
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{FORBIDDEN}:{stun.getsockname()[1]}'}},
                {{urls: 'turn:{FORBIDDEN}:{web.ports["http"]}?transport=tcp', username: 'u', credential: 'c'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription(); setTimeout(() => fill('Harmless'), 1500)"""
        hosts = ("open.test", "inner.test", FORBIDDEN)
        links = [web.add(f"/{host}", shell(f"const to = '{web.url(host + '/')}'; {script}")) for host in hosts]
        links.append(web.add("/leave", shell(f"location.href = atob(btoa('{web.url('inner.test/')}'))")))
        options = {"PLAYWRIGHT_LAUNCH_OPTIONS": '{"args": ["--allow-loopback-in-peer-connection"]}'}
        run = bot.crawl(links, render="auto", settings=options)
        assert outcomes(run) == [("ok", "Harmless")] * 3 + [("private_address", None)]
        assert {"/image", "/fetch", "/bounced", "/socket", "/worker"} <= {
            each.path for each in web.requests if each.host == "open.test"
        }
        assert web.forbidden_connections == 0
        with pytest.raises(BlockingIOError):
            stun.recv(100, socket.MSG_DONTWAIT)


@needs_browser
@pytest.mark.slow
def test_no_state_passes_between_links_and_the_host_limit_holds(web, bot):
    web.add("/data", Reply("", delay=0.2))
    script = """const seen = document.cookie + (localStorage.seen || ''); document.cookie = 'a=b';
        localStorage.seen = 1;
        Promise.all([1, 2, 3, 4, 5].map(n => fetch('/data?' + n))).then(() => fill('Seen ' + seen.length))"""
    settings = {"PREVIEW_BROWSER_PAGES": 2, "CONCURRENT_REQUESTS_PER_DOMAIN": 2}
    assert (
        outcomes(bot.crawl(distinct([web.add("/app", shell(script))] * 3), render="auto", settings=settings))
        == [("ok", "Seen 0")] * 3
    )
    assert web.peak("site.test") == 2


@needs_browser
@pytest.mark.slow
def test_the_browser_uses_the_proxy(web, bot):
    web.add("/data", Reply("Carried", headers={"Access-Control-Allow-Origin": "*"}))
    script = (
        "Promise.all([fetch('/data'), fetch('https://cdn.example/data')]).then(async all => fill(await all[1].text()))"
    )
    web.add("/app", shell(script))
    settings = {"PREVIEW_PROXY": web.url("127.0.0.1/").replace("//", "//me:pw@"), "DOWNLOAD_VERIFY_CERTIFICATES": 0}
    assert outcomes(bot.crawl(["http://app.example/app"], render="auto", settings=settings)) == [("ok", "Carried")]
    carried = {each.target: each.headers.get("proxy-authorization") for each in web.requests if each.host == "proxy"}
    assert carried["http://app.example/data"] == carried["cdn.example:443"] == "Basic bWU6cHc="


@needs_browser
@pytest.mark.parametrize("victim", ["browser", "driver", "crawl"])
@pytest.mark.slow
def test_a_killed_process_costs_no_record_and_leaves_none_behind(web, bot, victim):
    web.add("/data", Reply("Fine", delay=0.5))
    link = web.add("/app", shell("fetch('/data').then(answer => answer.text()).then(fill)"))
    crawl = bot.start(
        "crawl", bot.write(distinct([link] * 4)), "-O", "out.jsonl", settings={"PREVIEW_BROWSER_PAGES": 2}
    )
    web.wait_for(lambda: web.asked("/data"))
    family = psutil.Process(crawl.pid).children(recursive=True)
    driver = next(each for each in family if "run-driver" in each.cmdline())
    {"browser": driver.children()[0], "driver": driver, "crawl": crawl}[victim].kill()
    _, shown = crawl.communicate(timeout=120)
    if victim != "crawl":
        assert (crawl.returncode, [record["title"] for record in bot.records()]) == (0, ["Fine"] * 4), shown
        assert "Traceback" not in shown
    web.wait_for(lambda: all(map(ended, family)))


@needs_browser
@pytest.mark.slow
def test_the_next_browser_is_tried_when_one_does_not_start(web, bot):
    (broken := bot.folder / "chromium-headless-shell").write_text("#!/bin/sh\necho No usable sandbox >&2; exit 1")
    broken.chmod(0o755)
    (bot.folder / "chromium").symlink_to(find_browsers()[-1])
    bot.env["PATH"] = f"{bot.folder}:{bot.env['PATH']}"
    assert outcomes(bot.crawl([web.add("/app", shell("fill('Late')"))], render="auto")) == [("ok", "Late")]


@needs_browser
def test_the_browser_goes_through_a_socks_proxy_too(web, previews):
    web.add("/data", "Carried")
    web.add("/app", shell("fetch('/data').then(answer => answer.text()).then(fill)"))
    settings = {"PREVIEW_PROXY": f"socks5://127.0.0.1:{web.ports['socks']}"}
    assert previews(["http://app.example/app"], settings, render="auto")[0]["title"] == "Carried"
    assert {each.target for each in web.requests if each.host == "socks"} == {"app.example"}


@needs_browser
@pytest.mark.slow
def test_a_start_that_failed_is_tried_again(web, tmp_path):
    (program := tmp_path / "browser").write_text("#!/bin/sh\nexit 1")
    program.chmod(0o755)
    link = web.add("/app", shell("fill('Late')"))
    with previewbot.Client(settings=web.settings | {"PREVIEW_BROWSER_PATH": program}) as client:
        assert client.preview(link).status == "needs_js"
        program.write_text(f'#!/bin/sh\nexec {find_browsers()[-1]} "$@"')
        assert client.preview(link).title == "Late"


@needs_browser
@pytest.mark.slow
def test_pages_wait_for_the_browser_on_disk_and_are_fetched_once(web, previews):
    web.add("/app", shell("fill(location.host.split('.')[0])"))
    links = [web.url(f"site{number}.test/app") for number in range(6)]
    records = previews(links, {"PREVIEW_BROWSER_PAGES": 1}, render="auto", fields="title")
    assert [record["title"] for record in records] == [f"site{number}" for number in range(6)]
    assert len(web.asked("/app")) == 6


@needs_browser
@pytest.mark.skipif(not hasattr(os, "SCHED_BATCH"), reason="Only Linux has it")
def test_the_browser_and_the_workers_are_scheduled_in_batches_and_the_caller_is_not(web):
    async def policies():
        earlier = psutil.Process().children(recursive=True)
        async with previewbot.AsyncClient(settings=web.settings) as client:
            assert (await client.preview(web.add("/app", shell("fill('Late')")))).title == "Late"
            family = [each for each in psutil.Process().children(recursive=True) if each not in earlier]
            assert len(family) > 3
            return os.sched_getscheduler(0), {os.sched_getscheduler(each.pid) for each in family}

    assert asyncio.run(policies()) == (os.SCHED_OTHER, {os.SCHED_BATCH})
