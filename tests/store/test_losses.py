"""A passing fault takes nothing from the store, and a real change still arrives."""

import itertools
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import pytest

from previewbot.engine.favicons import choose_favicon
from previewbot.engine.stages import STAGES
from previewbot.items import Favicon, Image, Link, Preview, Price, Sources, timestamp
from previewbot.options import Options
from previewbot.store import Result, StoredPreview
from previewbot.store.freshness import DAY, HOUR
from previewbot.store.results import reconcile
from tests.store.memory import LINK
from tests.web import Reply

PICTURE, OTHER = Image("https://site.test/a.png", color="#102030"), Image("https://site.test/b.png")
TAGS = Sources(title="og:title", description="og:description", image="og:image", favicon="icon")
HERE = {"final_url": LINK.url, "domain": "site.test", "clean_url": LINK.url}
THERE = {"final_url": "http://wifi.test/", "domain": "wifi.test", "clean_url": "http://wifi.test/"}
GOOD = HERE | {"title": "Tides", "description": "Twice a day.", "image": PICTURE, "images": [PICTURE], "sources": TAGS}
GOOD |= {"favicon": Favicon("https://site.test/icon.png"), "type": "article"}
NO_PICTURE = {"image": None, "images": [], "sources": replace(TAGS, image=None)}
THIN = HERE | {"title": "Back soon", "description": "We are busy.", "sources": Sources("title", "body")}
DAYS = {
    "good": GOOD,
    "thin": THIN,
    "other thin": HERE | {"title": "Oops", "sources": Sources("title")},
    "portal": GOOD | THERE | {"title": "Guest network"},
    "partial": GOOD | NO_PICTURE | {"partial": True},
    "partial thin": THIN | {"partial": True},
    "timeout": {"status": "timeout", "domain": "site.test"},
    "wall": THERE | {"status": "login_required"},
}
sqlite_only = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


def record(values, at=0):
    return Preview(line=1, url=LINK.url, fetched_at=timestamp(at), last_ok_at=timestamp(at), **values)


def after_a_good_day(values, good=GOOD, **arguments):
    stored = StoredPreview(record(good), False, None, None)
    return reconcile(record(values, DAY), stored, Options.parse(arguments))


def fetch(memory, values, link=LINK, store=None, **arguments):
    """A second later, by default in a new run. What is exported must be what is stored."""
    memory.now += 1
    store, fetched = store or memory.run(**arguments), memory.record(link, **values)
    (stored,) = store.recall([link])
    untouched = deepcopy((fetched, stored))
    exported = reconcile(fetched, stored, store.scope.options)
    store.save([Result(link, fetched, '"1"', recalled=stored)])
    assert (fetched, stored) == untouched
    assert store.recall([link])[0].record == exported
    return exported


CHANGES = {
    "a new title": (GOOD | {"title": "Moons"}, False),
    "a new picture": (GOOD | {"image": OTHER, "images": [OTHER]}, False),
    "the picture was removed": (GOOD | NO_PICTURE, False),
    "the description was removed": (GOOD | {"description": None}, False),
    "a subdomain": (GOOD | {"domain": "news.site.test"}, False),
    "the same words from another tag": (GOOD | {"sources": replace(TAGS, title="title", description="body")}, False),
    "only the title is left": (GOOD | NO_PICTURE | {"description": None}, True),
    "no title": (GOOD | {"title": None}, True),
    "a notice under the site's picture": (GOOD | THIN, True),
    "a notice whose icon failed": (DAYS["partial thin"], True),
    "a whole preview on another site": (DAYS["portal"], True),
    "a partial one on another site": (DAYS["portal"] | {"partial": True}, True),
}


@pytest.mark.parametrize(("values", "doubted"), CHANGES.values(), ids=CHANGES)
def test_which_changes_need_a_second_opinion(values, doubted):
    got, expected = after_a_good_day(values), record(GOOD if doubted else values)
    assert (got.status, got.stale, got.last_ok_at) == ("ok", doubted, timestamp(0 if doubted else DAY))
    for key in ("title", "description", "image", "sources", "domain", "final_url", "clean_url"):
        assert getattr(got, key) == getattr(expected, key)


SIGNED = [Image(f"https://cdn.test/a.png?Expires={2_000_000_000 + days * DAY}") for days in (0, 1)]
# What the stored and the partial record have otherwise than GOOD, and whose value stands.
PARTIALS = {
    "no picture": ({}, NO_PICTURE, "image", "stored"),
    "the second og:image": ({}, {"image": OTHER, "images": [OTHER]}, "images", "stored"),
    "a picture that was not coloured": ({}, {"image": Image(PICTURE.url)}, "image", "stored"),
    "favicon.ico": ({}, {"favicon": Favicon("https://site.test/favicon.ico")}, "favicon", "stored"),
    "cut before og:title": (
        {},
        {"title": "Tides | Almanac", "sources": replace(TAGS, title="title")},
        "title",
        "stored",
    ),
    "cut before og:type": ({}, {"type": "website"}, "type", "stored"),
    "a new title": ({}, NO_PICTURE | {"title": "Moons"}, "title", "new"),
    "a new price": ({"price": Price(3)}, {"price": Price(4)}, "price", "new"),
    "a first author": ({}, {"author": "The desk"}, "author", "new"),
    "a declared picture at last": ({"sources": replace(TAGS, image="body")}, {"image": OTHER}, "image", "new"),
    "a renewed signature": ({"image": SIGNED[0]}, {"image": SIGNED[1]}, "image", "new"),
}


@pytest.mark.parametrize(("stored", "new", "key", "winner"), PARTIALS.values(), ids=PARTIALS)
def test_a_partial_result_adds_but_takes_nothing(stored, new, key, winner):
    got = after_a_good_day(GOOD | new | {"partial": True}, GOOD | stored)
    expected = record(GOOD | (new if winner == "new" else stored))
    assert (getattr(got, key), got.partial, got.stale) == (getattr(expected, key), True, False)
    assert getattr(got.sources, key, None) == getattr(expected.sources, key, None)


DECLARED = {"theme_color": "#111111", "sources": replace(TAGS, theme_color="theme-color")}
FROM_THE_PICTURE = {"theme_color": "#222222", "sources": replace(TAGS, theme_color="image")}
# As above, when only the icon failed.
ICON_FAULTS = {
    "a new picture": ({}, {"image": OTHER, "images": [OTHER]}, "image", "new"),
    "a new author": ({"author": "The desk"}, {"author": "The editors"}, "author", "new"),
    "a new declared colour": (DECLARED, DECLARED | {"theme_color": "#333333"}, "theme_color", "new"),
    "a colour in place of the icon's": (DECLARED, FROM_THE_PICTURE, "theme_color", "stored"),
    "favicon.ico": PARTIALS["favicon.ico"],
    "no picture": PARTIALS["no picture"],
    "a picture from the body": ({}, {"image": OTHER, "sources": replace(TAGS, image="body")}, "image", "stored"),
}


@pytest.mark.parametrize(("stored", "new", "key", "winner"), ICON_FAULTS.values(), ids=ICON_FAULTS)
def test_a_change_that_the_fault_cannot_explain_arrives(stored, new, key, winner):
    old = StoredPreview(record(GOOD | stored), False, None, None)
    got = reconcile(
        record(GOOD | new | {"partial": True}, DAY), old, Options(), frozenset(STAGES[choose_favicon].affected)
    )
    assert getattr(got, key) == getattr(record(GOOD | (new if winner == "new" else stored)), key)


@pytest.mark.parametrize("day", ["partial", "thin", "portal"])
def test_a_bad_day_stores_no_validators_and_backs_off(memory, day):
    fetch(memory, GOOD)
    fetch(memory, DAYS[day])
    query = "SELECT status, title, image_url, etag, failures FROM previewbot_previews"
    assert memory.db(query) == [("ok", "Tides", PICTURE.url, None, 1)]
    assert memory.fresh_for(HOUR)
    fetch(memory, GOOD)
    assert memory.db(query) == [("ok", "Tides", PICTURE.url, '"1"', 0)]


@sqlite_only
def test_in_any_order_only_two_fetches_that_agree_replace_a_preview(memory):
    store = memory.run()
    between = ["good", "thin", "portal", "partial thin", "wall"]
    for number, days in enumerate(itertools.product(between[1:], between, ["thin", "portal"])):
        link, opinion, expected = Link(1, None, f"{LINK.url}{number}"), "good", "Tides"
        fetch(memory, GOOD, link, store)
        for day in days:
            if day in ("good", "thin", "portal"):
                expected = DAYS[day]["title"] if day == opinion else expected
                opinion = day
            assert fetch(memory, DAYS[day], link, store).title == expected, days
            if expected != "Tides":
                break


def test_a_second_opinion_outlasts_failures_but_not_another_story(memory):
    for day in ("good", "thin", "other thin", "partial", "timeout"):
        assert fetch(memory, DAYS[day]).title == "Tides"
    got = fetch(memory, DAYS["other thin"])
    assert (got.title, got.image, got.stale, memory.recall().etag) == ("Oops", None, False, '"1"')


@sqlite_only
def test_a_wall_in_between_does_not_make_its_site_the_links_own(memory):
    for day in ("good", "wall"):
        fetch(memory, DAYS[day])
    got = fetch(memory, DAYS["portal"])
    assert (got.title, got.domain, got.final_url, got.clean_url) == ("Tides", "site.test", None, LINK.url)


@sqlite_only
def test_a_thin_page_whose_title_always_differs_arrives_after_a_week(memory):
    fetch(memory, GOOD)
    titles = []
    for day in range(3):
        titles.append(fetch(memory, THIN | {"title": f"Day {day}"}).title)
        memory.now += 4 * DAY
    assert titles == ["Tides", "Tides", "Day 2"]


@sqlite_only
def test_what_only_a_browser_found_is_not_doubted_again_and_again(memory):
    fetch(memory, GOOD | {"rendered": True})
    assert fetch(memory, THIN, render="never").title == "Tides"
    for _ in range(3):
        got = fetch(memory, HERE | {"title": "Tides", "sources": Sources("title")}, render="never")
        assert (got.description, got.stale) == ("Twice a day.", False)


@sqlite_only
def test_a_duplicate_is_not_a_later_fetch(memory):
    fetch(memory, GOOD)
    store = memory.run(max_age="0")
    (before,) = store.recall([LINK])
    thin = memory.record(**THIN)
    memory.now += 2
    store.save([Result(LINK, thin), Result(LINK, memory.record(**THIN))])  # In one batch.
    memory.now += 2
    store.save([Result(LINK, thin, recalled=store.recall([LINK])[0])])  # Read later, but from the shared fetch.
    store.save([Result(LINK, memory.record(**THIN), recalled=before)])  # Begun at the same time, and slower.
    assert memory.recall().record.title == "Tides"
    store.save([Result(LINK, memory.record(**THIN), recalled=store.recall([LINK])[0])])
    assert memory.recall().record.title == "Back soon"


@sqlite_only
@pytest.mark.parametrize("day", ["thin", "portal", "partial"])
def test_a_first_result_is_stored_as_it_is(memory, day):
    fetch(memory, DAYS["timeout"])
    assert fetch(memory, DAYS[day]) == memory.record(changed_at=timestamp(memory.now), **DAYS[day])


@sqlite_only
def test_changed_at_moves_with_the_status_or_the_content(memory):
    days = [GOOD, GOOD, DAYS["partial"], THIN, DAYS["timeout"], DAYS["timeout"], GOOD, GOOD | {"title": "Moons"}]
    records = [fetch(memory, values) for values in days]
    changes = [0, 0, 0, 0, 4, 4, 6, 7]
    assert [each.changed_at for each in records] == [records[day].fetched_at for day in changes]
    assert fetch(memory, HERE | {"title": "Moons", "sources": Sources("og:title")}, fields="title").changed_at == (
        records[-1].fetched_at
    )


def test_a_filled_cell_waits_for_the_second_opinion_too(enrich, web, sqlite_db):
    sqlite_db.links([web.add("/a", '<title>Tides</title><meta name="description" content="Twice a day.">')])
    titles = []
    for _ in range(3):
        enrich(sqlite_db, "--fill", "title=title", "--max-age", "0")
        titles += sqlite_db.column("title")
        web.add("/a", Reply("<title>Almanac</title><h1>Almanac</h1>"))
    assert titles == ["Tides", "Tides", "Almanac"]


def test_the_decisions_need_no_sqlalchemy():
    script = "import sys, previewbot.store.results; sys.exit('sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
