"""A shop whose lists and pages a test changes between runs."""

from tests.support.site import reply

CAPTCHA = "<html><title>Just a moment...</title><body><form><h1>Checking your browser</h1></form></body></html>"
TEAS = ["oolong", "sencha", "matcha", "rooibos", "jasmine", "puerh", "mint", "yunnan", "nilgiri", "uji"]
DETAILS = '<field name="text" css=".text"/><field name="price" css=".price" type="decimal"/>'
NEXT = '<follow css="a.next" page="list"/>'
FOLLOWED = f'<follow css="li a" page="item"/>{NEXT}</page><page name="item" OK><record name="r" KEY><field name="name" css="h1"/>{DETAILS}</record>'
OPENED = f'<record name="r" css="li" KEY><field name="name" css="a"/><field name="tag" css="i"/><open css="a" OK>{DETAILS}</open></record>{NEXT}'
INLINE = f'<record name="r" css="li" KEY><field name="name" css="a"/><field name="tag" css="i"/></record>{NEXT}'


def rule(filters=FOLLOWED, key="name", missing="delete", more="", ok=""):
    filters = filters.replace("KEY", f'key="{key}"' * bool(key)).replace("OK", f'ok="{ok}"' * bool(ok))
    return f"""<rule version="1" name="shop"><param name="site"/><start url="{{{{ site }}}}list/1" page="list"/>
        <page name="list">{filters}</page>{more}
        <publish record="r" table="r" missing="{missing}"/><publish record="r" file="r.jsonl" missing="{missing}"/></rule>"""


def name_of(number):
    return f"{TEAS[number % 10]} {TEAS[number // 10 % 10]} {number}"


def themed(title, body):
    return f"<html><head><title>{title}</title></head><body><nav>Shop</nav><main>{body}</main><footer>Bye</footer></body></html>"


class Shop:
    """`listed` is what its lists show, ten to a page. `instead` has other answers by path."""

    def __init__(self, serve, count=30):
        self.listed, self.prices, self.tag, self.instead = list(range(count)), {}, "loose", {}
        self.site = serve({"*": self.answer})
        self.url = self.site.url

    def item(self, number):
        price = self.prices.get(number, 100 + number)
        body = f'<h1>{name_of(number)}</h1><div class="text">{f"All about {name_of(number)}. " * 5}</div>'
        return themed(name_of(number), body + f'<b class="price">{price}</b>' * bool(price))

    def list(self, number):
        rest = self.listed[(number - 1) * 10 :]
        rows = "".join(f'<li><a href="/item/{n}">{name_of(n)}</a><i>{self.tag}</i></li>' for n in rest[:10])
        return themed(
            "Teas", f"<ul>{rows}</ul>" + f'<a class="next" href="/list/{number + 1}">next</a>' * (len(rest) > 10)
        )

    def answer(self, hit):
        if hit.path in self.instead:
            answer = self.instead[hit.path]
            return answer(hit) if callable(answer) else answer
        kind, number = hit.path.split("/")[1:]
        if kind == "item":
            return self.item(int(number)) if int(number) in self.listed else reply(status=404)
        return self.list(int(number))

    def block(self, numbers, answer=CAPTCHA):
        self.instead = {f"/item/{n}": answer for n in numbers}


def rows(job, columns="name, price"):
    return sorted(job.sql(f"SELECT {columns} FROM r"), key=str)
