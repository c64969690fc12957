"""The words by which shops label things: in class names, which are mostly English, and in the text."""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE)


# For classes and ids that have been `spelt_out`.
NAMES_OTHERS = re.compile(
    r"related|recommend|similar|up ?sell|cross ?sell|also (?:like|bought|view)|recently|viewed|suggest|accessories"
    r"|breadcrumb|mini ?(?:cart|basket|bag)|(?:cart|basket) (?:drawer|total|subtotal)|cookie|newsletter|announcement"
    r"|(?<!no )\b(?:filters?|facets?|recos?|tuijian)\b|^(?:site |page )?footer$|\b(?:mega|main) ?(?:menu|nav)"
)
NAMES_UNSEEN = re.compile(r"(?:^|\s)(?:hidden|hide|d-none|is-hidden|ng-hide)(?:\s|$)(?!.*\b(?:sm|md|lg|xl)[:-])")
NAMES_PRICE = re.compile(r"pric|preis|prix|pre[cz][iz]?o|prijs|\b(?:pris|cena|fiyat|jiage|amount|money|cost)\b")
NAMES_FORMER = re.compile(
    r"strike|line ?through|crossed|barre|tachado|\b(?:was|old|rrp|msrp|mrp|uvp|del|compare at|yuanjia)\b"
    r"|(?:old|was|list|orig\w*|market|previous|compare|retail|before) ?price"
    r"|price (?:list|orig\w*|market|previous|compare|before)\b"
)
NAMES_REDUCED = re.compile(
    r"(?:sales?|special|final|current|promo\w*|discounted|now|new) ?price|price (?:sale|now|new)"
)
NAMES_EXTRA = re.compile(
    r"\b(?:savings?|save|saved|shipping|delivery|freight|install?ments?|monthly|financ\w+|warranty|coupon|eco\w*"
    r"|unit price|price (?:per )?unit|per unit)\b"
)
NAMES_STOCK = re.compile(r"stock|availab|inventory|kucun")
NAMES_SKU = re.compile(r"\bsku\b|\b(?:product|item|article|goods) (?:code|number|no|sn|ref)\b")
NAMES_BRAND = re.compile(r"\bproduct (?:\w+ )?(?:brand|vendor|manufacturer)(?: name| link)?$")

# For the text just before a sum, and just after it.
FORMER_BEFORE = _any(
    r"(?:\b(?:was|rrp|msrp|m\.?r\.?p|uvp|statt|antes|avant|au lieu de|compare at|originally|reg|pvpr?"
    r"|(?:list|old|original|retail|previous) price)|原价|原價|市场价|市場價|[定标標]价|定價|吊牌价|划线价|专柜价|参考价"
    r"|建议零售价|門市價|门市价)\W*\Z"
)
REDUCED_BEFORE = _any(
    r"(?:\b(?:now|(?:sale|special|our) price)|(?:促销|促銷|[现現特]|优惠|活动|秒杀|抢购|折[扣后])[价價]格?)\W*\Z"
)
EXTRA_BEFORE = _any(
    r"(?:\b(?:save|savings?|over|above|under|up to|spend|(?<!free )(?:shipping|delivery|postage)"
    r"|payments? of|sparen|versand\w*"
    r"|livraison|dès|économisez|ahorr\w+|env[ií]o|subtotal|deposit|\d+ ?x(?: de)?)|运费|運費|邮费|快递|配送费"
    r"|[满滿减減省返券]|优惠|定金|订金|月供)[^\w\n]*\Z|(?:^|\s)[-−+]\t?\Z"
)
EXTRA_AFTER = _any(
    r"[\t ]*(?:off\b|(?:/|per |a |par |pro |al )[\t ]*(?:mo|mes|mês|kg|100|l\b|oz|期)|shipping|delivery|versand"
    r"|de (?:r[eé]duction|remise|descuento)|or more|优惠券|券|[x×] ?\d+ ?期)"
)
PER_UNIT = _any(r"\s*(?:/|per |pro |par )\s*(?!item|piece|each|ea\b|pcs?\b|st[üu]?c?k|szt)[a-z]")
PRICE_BEFORE = _any(
    r"(?:\b(?:price|now|preis|prix|precio|preço|prezzo|prijs|pris|cena|fiyat|цена)|(?<![评評])[价價]\s*格?|価格|가격)\W*\Z"
)

_NUMBER = r"(?:\#|(?:number|num|no|nr|code|id)\b\.?|n[°º])"
_CODE = r"[\s:：#.]*+(?:n[°º]\s*)?((?!\d\.\d\b)(?=[\w./-]{0,40}\d)[A-Z\d][A-Z\d_./-]{1,38}[A-Z\d])(?![A-Z\d%])"
SKU = _any(
    rf"(?:\b(?:sku(?: {_NUMBER})?|(?:item|product|article|art\.?|catalog(?:ue)?|cat\.|stock|style|ad|post|listing|web)"
    rf"[ -]?{_NUMBER}|r[eé]f(?:[eé]rence|erencia|erência)?\b|artikel-?(?:nummer|nr)|bestell-?(?:nummer|nr)|varenummer"
    r"|(?:c[oó]d(?:igo|ice|e|\.)?|id|kod)(?: d[eou]l?)? (?:produ\w+|prodotto|arti\w+)|c[oó]d(?:igo|ice|\.)|ürün kodu"
    r"|артикул|код товара)|货\s*号|貨\s*號|(?:商品|产品|產品)(?:编号|編號|编码|編碼|番号|コード)|品番"
    r"|상품코드|מק\"ט|קוד מוצר)"
    rf"{_CODE}"
)
MODEL = _any(rf"(?:\b(?:model(?: {_NUMBER})?|mpn|part {_NUMBER}|isbn(?:-13)?|upc|id)\b|型\s*号|型號|编号){_CODE}")
BRAND = _any(
    r"(?:(?:^|(?<=\s))(?:brand(?: name)?|manufacturer|marke|hersteller|marque|marca|merk|marka|бренд|производитель)"
    r"|品\s*牌(?:名称)?|ブランド|브랜드)(?:[\t ]*[:：]\s*|[\t ]*\n)([^\n\t:：|]{1,40}?)(?=[\n\t|]|$| \S{2,6}[:：])"
)
SOLD_OUT = _any(
    r"out[ -]of[ -]stock|sold[ -]?out|(?:currently|temporarily) (?:unavailable|not available)|no longer available"
    r"|not in stock|^unavailable$|discontinued|ausverkauft|vergriffen|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager)"
    r"|rupture de stock|épuisé|indisponible|agotado|sin stock|esgotado|indisponível|esaurito|non disponibile"
    r"|uitverkocht|niet op voorraad|niedostępny|slutsåld|tükendi|нет в наличии|在庫切れ|売り切れ|품절"
    r"|[缺无無没断][货貨](?!登记)|售罄|售完|卖完|已下架|[库庫]存不足|[库庫]存量?[\s:：]*0(?![\d.])"
)
IN_STOCK = _any(
    r"(?<!back )\bin[ -]stock|auf lager|sofort lieferbar|en stock|em e?stoque|op voorraad|в наличии|在庫あり"
    r"|有[货貨]|[现現][货貨]|[库庫]存充足|[库庫]存量?[\s:：]*[1-9]"
)
BUY = _any(
    r"add to (?:\w+ )?(?:cart|bag|basket|trolley)|buy (?:it )?now|in den (?:warenkorb|einkaufswagen)|ajouter au panier"
    r"|(?:añadir|agregar) a(?:l| la) (?:carr\w+|cesta|bolsa)|^comprar|adicionar ao|aggiungi al carrello|in winkelwagen"
    r"|do koszyka|sepete ekle|в корзину|^купить"
    r"|[购購]物[车車袋](?<=入...)|[即上刻][购購抢][买買购]|カートに入れる|구매하기"
)
STOCK_LABEL = _any(r"(?:availability|stock|status|[库庫]存|状态|狀態)\s*[:：]|[库庫]存")
