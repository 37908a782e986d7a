"""`murmux pair`."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import click
import segno

from gateway.cli.options import data_dir_option
from gateway.client.http import Connection, Unreachable, connection

POLL_SECONDS = 0.5
TAILSCALE_SECONDS = 5
TAILSCALE_ON_MACOS = "/Applications/Tailscale.app/Contents/MacOS/Tailscale"
LOOPBACK = ("127.0.0.1", "localhost", "::1")

WAYS_IN = """\
Choose one of these, then run this command again:

  On your own Wi-Fi   Stop the gateway with Ctrl-C, and start it again with
                          {restart}
  From anywhere       With Tailscale on this computer and the phone, leave the gateway running and run
                          tailscale serve --bg {port}
  Your own proxy      Add --url https://ITS-ADDRESS to this command.

To try the page in this computer's browser first: murmux pair --url http://localhost:{port}"""
OWN_CERTIFICATE = """\
The browser warns about the certificate, because the gateway made it. Go on if its SHA-256 begins {begins}.
On an iPhone, also install and trust {url}/authority.crt (see docs/phone.md)."""
NO_MICROPHONE = """\
This address is not HTTPS: the token travels in the clear, and a browser lets you type but not speak.
Start the gateway with --https, or use `tailscale serve`."""


def reachable_url(gateway: Connection, url: str | None, *, self_signed: bool = True) -> str:
    """The best address for another device. Some apps take no `self_signed` certificate."""
    if url:
        base = _checked(url)
        _warn_of_unknown_host(gateway, base)
        return base
    known = gateway.request("GET", "/api/addresses")
    # A gateway that this command reaches by HTTPS is behind a name and a certificate that work.
    remote = gateway.url if gateway.url.startswith("https") else None
    secure = known["https"] if self_signed or not known["fingerprint"] else []
    best = (
        known["public"] or remote or _tailscale_url(known["port"]) or next(iter(secure + known["http"]), None)
    )
    if best:
        return str(best).rstrip("/")
    if self_signed and known["https_port"]:
        raise click.ClickException(
            "HTTPS is on, but at no address that a phone could reach:"
            " join a network, check https.host, or give the address with --url"
        )
    flag = "--https" if self_signed else "--host=0.0.0.0"
    ways = WAYS_IN.format(port=known["port"], restart=f"make run ARGS={flag}    (or: murmux serve {flag})")
    raise click.ClickException(
        f"the gateway listens only on this computer, so no phone can reach it.\n{ways}"
    )


def offer_code(gateway: Connection, name: str | None) -> dict[str, Any]:
    offer: dict[str, Any] = gateway.request("POST", "/api/pairing", json={"name": name})
    return offer


def show_qr(text: str) -> None:
    # In fixed colours, since many cameras cannot read a code that a light theme has inverted.
    rows = [list(row) for row in segno.make(text, micro=False, error="l").matrix_iter(border=2)]
    rows.append([0] * len(rows[0]))
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        line = "".join("█▄▀ "[dark + 2 * below] for dark, below in zip(upper, lower, strict=True))
        click.echo("  " + click.style(line, fg=231, bg=16))


def await_device(gateway: Connection, offer: dict[str, Any]) -> None:
    """Leaving early withdraws the code, which is still on the screen."""
    path = f"/api/pairing/{offer['id']}"
    try:
        click.echo(
            f"The code works once, for {offer['seconds'] // 60} minutes. Waiting; Ctrl-C withdraws it."
        )
        while not (device := gateway.request("GET", path)["device"]):
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        with suppress(click.ClickException):
            gateway.request("DELETE", path)
        raise
    click.echo(f"Paired: {device['name']}. To undo: murmux devices revoke {device['id']}")


def _phone(gateway: Connection, url: str | None, name: str | None) -> dict[str, Any]:
    base, offer = reachable_url(gateway, url), offer_code(gateway, name)
    # A fragment is sent to no server, so the code reaches no log.
    link = f"{base}/#code={offer['code']}"
    show_qr(link)
    click.echo(f"Scan this with the phone's camera, or open {link}")
    click.echo(f"On a page that asks for it, the code is {offer['code']}")
    _caution(gateway, base)
    return offer


def _meta(gateway: Connection, url: str | None, name: str | None) -> dict[str, Any]:
    base = reachable_url(gateway, url, self_signed=False)
    if not base.startswith("https"):
        raise click.ClickException("Meta's glasses open only HTTPS pages: give an address with --url")
    offer = offer_code(gateway, name or "Meta glasses")
    app = {
        "appName": gateway.request("GET", "/api/page")["name"],
        "appUrl": f"{base}/meta#code={offer['code']}",
    }
    show_qr(f"fb-viewapp://web_app_deep_link?{urlencode(app, quote_via=quote)}")
    click.echo(f"Scan this with the phone, or add this web app in the Meta AI app: {app['appUrl']}")
    return offer


def _token(gateway: Connection, _url: str | None, name: str | None) -> None:
    issued = gateway.request("POST", "/api/tokens", json={"device": name or "shortcut"})
    click.echo(issued["token"])
    click.echo(f"It is shown only this once. To undo: murmux devices revoke {issued['id']}", err=True)


# Each shows what its device needs, and returns the offer to wait for, if it made one.
TARGETS: dict[str, Callable[[Connection, str | None, str | None], dict[str, Any] | None]] = {
    "phone": _phone,
    "meta": _meta,
    "token": _token,
}


@click.command("pair")
@click.argument("target", type=click.Choice(list(TARGETS)), default="phone")
@click.option("--url", help="The address at which the device reaches the gateway, if not the one found.")
@click.option("--name", help="The device's name in `murmux devices`.")
@click.option("--wait/--no-wait", default=None, help="Wait for the device; the default in a terminal.")
@data_dir_option
def command(target: str, url: str | None, name: str | None, wait: bool | None, data_dir: Path) -> None:
    """Pair a device with a QR code. `token` prints a device token instead, for Shortcuts or Tasker."""
    if name is not None and not (name.isascii() and name.isprintable() and 0 < len(name) <= 64):
        raise click.BadParameter("use 1 to 64 printable ASCII characters", param_hint="--name")
    gateway = connection(data_dir)
    offer = TARGETS[target](gateway, url, name)
    if offer and (sys.stdout.isatty() if wait is None else wait):
        await_device(gateway, offer)


def _caution(gateway: Connection, base: str) -> None:
    known = gateway.request("GET", "/api/addresses")
    if base in known["https"] and known["fingerprint"]:
        click.echo(OWN_CERTIFICATE.format(begins=known["fingerprint"][:23], url=base))
    elif base.startswith("http:") and urlsplit(base).hostname not in LOOPBACK:
        click.echo(NO_MICROPHONE)
    for group in (known["https"], known["http"]):
        if base in group and (others := [other for other in group if other != base]):
            click.echo(f"If the phone cannot reach that address, try --url with {' or '.join(others)}")


def _checked(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if whole and not (parts.path.strip("/") or parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc}"
    raise click.BadParameter("expected an address with no path, like https://box.example", param_hint="--url")


def _warn_of_unknown_host(gateway: Connection, base: str) -> None:
    """Only a warning, since a proxy may pass requests on under another name."""
    if gateway.url.startswith("http:") and base.isascii():
        try:
            gateway.request("GET", "/health", headers={"Host": urlsplit(base).netloc})
        except Unreachable:
            raise
        except click.ClickException as error:
            click.echo(f"Warning: {error.message}", err=True)


def _tailscale_url(port: int) -> str | None:
    """The address that `tailscale serve` passes on to this port, if there is one."""
    if not (program := shutil.which("tailscale") or shutil.which(TAILSCALE_ON_MACOS)):
        return None
    with suppress(OSError, subprocess.SubprocessError, ValueError, AttributeError):
        status = subprocess.check_output(
            [program, "serve", "status", "--json"], stderr=subprocess.DEVNULL, timeout=TAILSCALE_SECONDS
        )
        served = json.loads(status)
        for address, site in served.get("Web", {}).items():
            target = urlsplit(site.get("Handlers", {}).get("/", {}).get("Proxy", ""))
            secure = served.get("TCP", {}).get(address.rpartition(":")[2], {}).get("HTTPS")
            if secure and target.hostname in LOOPBACK and target.port == port:
                return f"https://{address.removesuffix(':443')}"
    return None
