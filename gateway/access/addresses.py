"""Where other devices can reach the gateway."""

import ipaddress
import socket
from dataclasses import dataclass

import psutil
from msgspec import Struct

# Bridges of containers and virtual machines, which a phone is never on.
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "lxc", "lxd", "cni", "podman", "bridge")
_EVERYWHERE = ("0.0.0.0", "::")


class Addresses(Struct, kw_only=True):
    """The likeliest address comes first. `fingerprint` is set if the gateway made its own certificate."""

    port: int
    https_port: int | None
    public: str | None
    https: list[str]
    http: list[str]
    fingerprint: str | None


@dataclass(frozen=True)
class Certificate:
    """`authority` is the PEM that a phone can install, if the gateway made the certificate."""

    names: tuple[str, ...]
    fingerprint: str
    authority: bytes | None


@dataclass
class Listeners:
    """Filled in once the sockets are open."""

    public: str | None
    plain: tuple[str, int] = ("127.0.0.1", 0)
    secure: tuple[str, int] | None = None
    certificate: Certificate | None = None

    def addresses(self) -> Addresses:
        https, made = [], None
        if self.secure and self.certificate:
            host, port = self.secure
            made = self.certificate.fingerprint if self.certificate.authority else None
            named = [] if made else [name for name in self.certificate.names if "*" not in name]
            https = [url_of("https", name, port) for name in named or outside_hosts(host)]
        host, port = self.plain
        http = [url_of("http", name, port) for name in outside_hosts(host)]
        return Addresses(
            port=port,
            https_port=self.secure[1] if self.secure else None,
            public=self.public,
            https=https,
            http=http,
            fingerprint=made,
        )


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def outside_hosts(bound: str) -> list[str]:
    """The addresses, other than loopback, at which a socket bound to this one answers."""
    if bound not in _EVERYWHERE:
        return [] if ipaddress.ip_address(bound).is_loopback else [bound]
    family = socket.AF_INET6 if ":" in bound else socket.AF_INET
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        if name in up and not name.startswith(_VIRTUAL)
        for entry in entries
        if entry.family == family
    ]
    usable = [address for address in found if not (address.is_loopback or address.is_link_local)]
    usable.sort(key=lambda address: (not str(address).startswith("192.168."), not address.is_private))
    return [str(address) for address in usable]
