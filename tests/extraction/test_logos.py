"""A small declared logo against the page's other declared pictures, as they are measured."""

from tests.web import picture


def tags(*pairs):
    return "<title>Ferry</title>" + "".join('<meta property="{}" content="/{}">'.format(*pair) for pair in pairs)


def test_a_small_logo_loses_only_to_a_declared_photograph(bot, web):
    for name, size in {"mark": (120, 120), "logo": (600, 200), "photo": (800, 500), "strip": (900, 60)}.items():
        web.add(f"/{name}.png", picture(*size))
    pages = {
        tags(("og:image", "mark.png"), ("twitter:image", "photo.png")): ("photo.png", "twitter:image"),
        tags(("og:image", "logo.png"), ("og:image", "photo.png")): ("photo.png", "og:image"),
        tags(("og:image", "mark.png"), ("twitter:image", "logo.png")): ("mark.png", "og:image"),
        tags(("og:image", "mark.png"), ("twitter:image", "strip.png")): ("mark.png", "og:image"),
        tags(("og:image", "mark.png"), ("twitter:image", "dead.png")): ("mark.png", "og:image"),
        tags(("og:image", "mark.png")) + "<h1>Ferry</h1><img src=/photo.png>": ("mark.png", "og:image"),
    }
    run = bot.crawl([web.add(f"/{number}", page) for number, page in enumerate(pages)])
    records = sorted(run.records, key=lambda record: record["line"])
    chosen = [(record["image"]["url"].rpartition("/")[2], record["sources"]["image"]) for record in records]
    assert chosen == list(pages.values())
