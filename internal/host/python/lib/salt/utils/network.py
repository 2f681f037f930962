"""Addresses and interfaces."""

from __future__ import annotations

import ipaddress
import socket
from typing import Any

from salt.modules import built_in

_BUILT_IN = ("interfaces", "interface", "interface_ip", "hw_addr", "subnets6", "ip_networks", "ip_networks6", "active_tcp", "calc_net")


def __getattr__(name: str) -> Any:
    if name not in _BUILT_IN:
        raise AttributeError(f"brine's salt package does not have salt.utils.network.{name}")
    return built_in("network", name)


def ip_addrs(interface: str | None = None, include_loopback: bool = False, interface_data: Any = None) -> Any:
    return built_in("network", "ip_addrs")(interface, include_loopback)


def ip_addrs6(interface: str | None = None, include_loopback: bool = False, interface_data: Any = None) -> Any:
    return built_in("network", "ip_addrs6")(interface, include_loopback)


def subnets(interfaces: Any = None) -> Any:
    return built_in("network", "subnets")(interfaces)


def in_subnet(cidr: str, addr: Any = None) -> bool:
    """Without addr, it asks about this host's addresses."""
    if not is_subnet(cidr) and not is_ip(cidr):
        return False
    network = ipaddress.ip_network(cidr)
    addresses = ip_addrs() + ip_addrs6() if addr is None else addr if isinstance(addr, (list, tuple)) else [addr]
    return any(ipaddress.ip_address(each) in network for each in addresses)


def _version(text: Any) -> int | None:
    try:
        return ipaddress.ip_address(text).version
    except ValueError:
        return None


def is_ip(ip_addr: Any) -> bool:
    return _version(ip_addr) is not None


def is_ipv4(ip_addr: Any) -> bool:
    return _version(ip_addr) == 4


def is_ipv6(ip_addr: Any) -> bool:
    return _version(ip_addr) == 6


def is_subnet(cidr: Any) -> bool:
    try:
        return "/" in str(cidr) and bool(ipaddress.ip_network(cidr))
    except ValueError:
        return False


def is_loopback(addr: Any) -> bool:
    return ipaddress.ip_address(addr).is_loopback


def ip_bracket(addr: Any, strip: bool = False) -> str:
    bare = str(addr).strip("[]")
    return f"[{bare}]" if is_ipv6(bare) and not strip else bare


def get_net_size(mask: str) -> int:
    return bin(int(ipaddress.ip_address(mask))).count("1")


def get_fqhostname() -> str:
    return socket.getfqdn()


def host_to_ips(host: str) -> list[str] | None:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]
    except OSError:
        return None


def ip_to_host(ip: str) -> str | None:
    try:
        return socket.gethostbyaddr(ip)[0]
    except OSError:
        return None


def sanitize_host(host: str) -> str:
    return "".join(each for each in host[:255] if each.isascii() and each.isalnum() or each in "._-")
