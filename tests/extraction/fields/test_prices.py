"""The price of a page's own product."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from previewbot.extraction import extract
from previewbot.items import Price

URL = "https://shop.example/jugs/blue"


def ld(*nodes):
    return f'<script type="application/ld+json">{json.dumps(nodes)}</script>'


def product(name="Blue jug", **offer):
    return {"@type": "Product", "name": name, "offers": {"priceCurrency": "EUR", **offer}}


def item(inner):
    return f"<div itemscope itemtype=https://schema.org/Product>{inner}</div>"


PAGES = {
    "tags": (
        "<meta property=product:price:amount content=9.5><meta property=product:price:currency content=gbp>",
        Price(9.5, "GBP"),
    ),
    "offer": (ld(product(price=12)), Price(12, "EUR")),
    "range": (ld(product(lowPrice="8", highPrice="20")), Price(8, "EUR")),
    "sale": (
        ld(product(priceSpecification=[{"price": 20, "priceType": "https://schema.org/ListPrice"}, {"price": 15}])),
        Price(15, "EUR"),
    ),
    "variant": (ld({"@type": "ProductGroup", "hasVariant": [product(price=7)]}), Price(7, "EUR")),
    "symbol": (ld(product(price=3, priceCurrency="£")), Price(3, "GBP")),
    "ambiguous symbol": (ld(product(price=3, priceCurrency="$")), Price(3, None)),
    "thousandths": (ld(product(price="1.250", priceCurrency="KWD")), Price(1.25, "KWD")),
    "own among others": ("<title>Blue jug</title>" + ld(product("Mug", price=1), product(price=2)), Price(2, "EUR")),
    "a list": ("<title>Pots</title>" + ld(product("Mug", price=1), product(price=2)), None),
    "microdata": (
        item("<b itemprop=price>1</b>")
        + item("<h1>Jug</h1><b itemprop=price>€ 4,50</b><meta itemprop=priceCurrency content=EUR>"),
        Price(4.5, "EUR"),
    ),
    "a list in microdata": ("<h1>Pots</h1>" + item("<b itemprop=price>1</b>") * 2, None),
    "only in the text": ("<h1>Blue jug</h1><p class=price>€12</p>", None),
}


@pytest.mark.parametrize(("html", "price"), PAGES.values(), ids=PAGES)
def test_price(html, price):
    assert extract(html, URL).price == price


AMOUNTS = {
    **dict.fromkeys(("1299", "1,299", "1.299", "1 299,00", "$1,299.00", "1'299.-", "1299.0000"), 1299),
    "1,29,999": 129999,
    "0.125": 0.125,
    **dict.fromkeys(("0", "-5", "free", "10-20", "1.2.3", "1e9", "NaN", "{{price}}", True)),
}


@pytest.mark.parametrize(("text", "amount"), AMOUNTS.items())
def test_spelling_of_amounts(text, amount):
    assert extract(ld(product(price=text)), URL).price == (amount and Price(amount, "EUR"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_in_any_notation(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert extract(ld(product(price=text)), URL).price.amount == cents / 100
