"""The price that a page declares for its own product. A figure in its text is never read."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from previewbot.extraction.page.cleaning import letters, text_of
from previewbot.extraction.page.lazy import regex
from previewbot.extraction.page.page import Page
from previewbot.extraction.page.parsing import Element
from previewbot.extraction.page.rules import Rules, first_usable
from previewbot.extraction.page.structured import LinkedData, Node, product_around, types_of
from previewbot.items import Price

Offer = tuple[Any, Any]  # Amount and currency, as the page wrote them.

MAX_AMOUNT = 1e13

_NUMBER = regex(r"[^\d-]{0,6}?(\d(?:[\d.,' ]*\d)?)\D{0,12}")
_THOUSANDS = regex(r"[1-9]\d{0,2}([.,' ])(?:\d{2,3}\1)*\d{3}")
_DECIMALS = regex(r"(.+)[.,](\d+)")
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₩": "KRW", "₺": "TRY", "₴": "UAH", "ZŁ": "PLN"}
_THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_FORMER_PRICE = regex(r"ListPrice|StrikethroughPrice|MSRP")
_OTHER_PRODUCTS = regex(r"(?i)isRelatedTo|isSimilarTo|itemListElement|isAccessory")


def tags(page: Page) -> Iterator[Offer]:
    for prefix in "product:sale_price", "product:price", "og:price", "og:product:price":
        currencies = page.meta(f"{prefix}:currency", "product:price:currency", "og:price:currency")
        for amount in page.meta(f"{prefix}:amount")[:1]:
            yield amount, next(iter(currencies), None)


def linked_data(page: Page) -> Iterator[Offer]:
    data = page.linked_data
    for product in _own_products(page):
        for variant in (product, *_nodes(data, product, "hasVariant")):
            for offer in _nodes(data, variant, "offers"):
                yield from _amounts(data, offer)


def microdata(page: Page) -> Iterator[Offer]:
    if not page.has_microdata_products:
        return
    prices = page.root.xpath("//*[@itemprop='price' or @itemprop='lowPrice']")[:50]
    products = [product_around(price) for price in prices]
    around_headline = set(page.headline.iterancestors()) if page.headline is not None else set()
    for price, product in zip(prices, products, strict=True):
        if product is None or _OTHER_PRODUCTS.search(product.get("itemprop", "")):
            continue
        if product in around_headline or (len(set(products)) == 1 and not page.layout.region(product).furniture):
            currencies = product.xpath(".//*[@itemprop='priceCurrency']")
            yield _value_of(price), _value_of(currencies[0]) if currencies else None


# A rule yields amounts, or pairs of amount and currency.
PRICE: Rules = {"meta": tags, "json-ld": linked_data, "microdata": microdata}


def find_price(page: Page) -> Price | None:
    return first_usable(page, "price", PRICE, _price)[0]


def _own_products(page: Page) -> list[Node]:
    """A list of products or an article about one has no price. Sizes of one product share its name."""
    works = page.linked_data.works
    products = [node for node in works if "offers" in node or "hasVariant" in node]
    if not products:
        return []
    names = [letters(next(page.linked_data.texts(node, "name"), "")[:300]) for node in products]
    if len(set(names)) == 1 and works[0] is products[0] and not page.is_home:
        return products
    if page.meta("article:published_time") and not types_of(works[0]).isdisjoint(("newsarticle", "review")):
        return []
    titles = [letters(title[:300]) for title in (*page.meta("og:title")[:1], page.title or "")]
    return [node for node, name in zip(products, names, strict=True) if name and any(name in each for each in titles)]


def _nodes(data: LinkedData, node: Node, key: str) -> list[Node]:
    return [value for value in islice(data.values(node, key), 20) if isinstance(value, dict)]


def _amounts(data: LinkedData, offer: Node) -> Iterator[Offer]:
    for node in (offer, *_nodes(data, offer, "priceSpecification"), *_nodes(data, offer, "offers")):
        if not _FORMER_PRICE.search(str(node.get("priceType"))):
            currency = node.get("priceCurrency") or offer.get("priceCurrency")
            yield from ((node[key], currency) for key in ("price", "lowPrice") if key in node)


def _value_of(element: Element) -> str:
    return element.get("content") or text_of(element, 10)


def _price(value: object) -> Price | None:
    """Shops write 0 for a price that they do not show."""
    written, unit = value if isinstance(value, tuple) else (value, None)
    currency = _currency(unit)
    amount = _amount(written, currency) if isinstance(written, str) else written
    if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 < amount < MAX_AMOUNT:
        return None
    return Price(float(amount), currency)


def _amount(text: str, currency: str | None) -> float | None:
    """1,299.00 and 1.299,00 are the same. So are 1,299 and 1.299, unless the currency has thousandths."""
    written = _NUMBER.fullmatch(" ".join(text[:40].split()))
    if not written:
        return None
    whole, fraction = written[1], ""
    decimals = _DECIMALS.fullmatch(whole)
    if decimals and (currency in _THREE_DECIMALS or not _THOUSANDS.fullmatch(whole)):
        whole, fraction = decimals.groups()
    if not (whole.isdecimal() or _THOUSANDS.fullmatch(whole)):
        return None
    return float(f"{''.join(filter(str.isdecimal, whole))}.{fraction}")


def _currency(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    from babel.numbers import is_currency  # Few pages have a price.

    code = value.strip().upper()
    return code if is_currency(code) else _SYMBOLS.get(code)
