"""Drafts for a shop's pages."""

from decimal import Decimal

import pytest

from tests.authoring.test_suggest import SITE, TEAS, draft, each, elsewhere, framed

CARD = '<li><a href="/{n}"><img src="/{n}.jpg">{tea}</a><p class="price">${n}.50</p><button>Add to cart</button></li>'


def product(price):
    return framed(
        f"""<h1>Iron teapot</h1><img src="/pot.jpg"><div><s>$30.00</s> <b>{price}</b></div><button>Add to cart</button>
        <table><tr><th>SKU</th><td>TP-01</td><tr><th>Material</th><td>Iron</td><tr><th>List price</th><td>$30.00</td></table>
        <ul>{each(CARD, TEAS * 4)}</ul>"""
    )


def test_a_product_is_one_record_whatever_lists_stand_on_its_page():
    found = draft(product("$24.95"))
    wanted = {"title": "Iron teapot", "price": Decimal("24.95"), "currency": "USD", "sku": "TP-01", "brand": None}
    (record,) = found.records
    record.pop("text", None)
    assert [record] == [wanted | {"image": SITE + "pot.jpg", "available": True, "material": "Iron", "url": SITE}]
    assert elsewhere(found, product("$19"))[0]["price"] == 19


@pytest.mark.parametrize(
    "head",
    [
        "",
        '<meta property="og:type" content="product">',
        '<div class="filters"><p class="price">$1.00 - $9.00</p><label>In stock</label></div>',
        '<label>In stock</label><label><span class="price">$1 - $9</span></label>',
        "<p>Free delivery over $40</p>",
    ],
)
def test_a_shops_list_stays_a_list(head):
    records = draft(framed(f"<h1>Teas</h1>{head}<ul>{each(CARD)}</ul>")).records
    assert [one["price"] for one in records] == [n + Decimal("0.50") for n in range(1, 6)]
