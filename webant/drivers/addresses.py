"""Which network addresses a rule may reach."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from webant.errors import Mistake, quoted
from webant.reasons import Reason
from webant.values import urls

# IPv6 ranges whose last 32 bits are an IPv4 address that the packet goes on to.
_CARRY_IPV4 = (
    ip_network("::ffff:0:0/96"),
    ip_network("64:ff9b::/96"),
    ip_network("::/96"),
    ip_network("::ffff:0:0:0/96"),
)
_BARE = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(?:/\S*)?")


@lru_cache(maxsize=4096)
def parse_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.partition("%")[0])
    except ValueError:
        return None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.sixtofour:
            address = address.sixtofour
        elif any(address in network for network in _CARRY_IPV4):
            address = IPv4Address(int(address) & 0xFFFFFFFF)
        elif address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else host == "localhost" or host.endswith(".localhost")


def _places(text: str) -> list[tuple[str, int]]:
    """The hosts and ports in what an operator typed: whole URLs, or one host. A host alone means 80, 443 and 21."""
    text = text.strip()
    if bare := _BARE.fullmatch(text):
        found = [f"http://{text}", *([] if bare[1] else [f"https://{text}", f"ftp://{text}"])]
    else:
        found = re.findall(r"(?:^|[\s,])((?:ht|f)tps?://[^\s,]+)", text, re.IGNORECASE)
    return [urls.host_and_port(urls.origin(url)) for one in found if (url := urls.absolute(one))]


class AddressGuard:
    """Private and loopback addresses are out of reach, except for the hosts and ports that the operator typed."""

    def __init__(self, typed: Iterable[str], allowed: Iterable[str]) -> None:
        # A param such as page=1 or year=2024 would parse as an address in 0.0.0.0/8.
        self.granted = {
            place for value in typed if not re.fullmatch(r"\d*\.?\d*", value.strip()) for place in _places(value)
        }
        for entry in filter(None, (one.strip() for entries in allowed for one in entries.split(","))):
            if not (places := _places(entry)):
                raise Mistake(Reason("driver.bad_allow", entry=quoted(entry)))
            self.granted.update(places)

    def grants(self, host: str, port: int) -> bool:
        return (host, port) in self.granted

    def permits(self, host: str, port: int, resolved: str) -> bool:
        """Whether `host` may be reached at the address that it resolved to."""
        address = parse_address(resolved)
        return self.grants(host, port) or self.grants(resolved, port) or (address is not None and is_public(address))
