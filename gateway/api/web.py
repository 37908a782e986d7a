"""The phone page: its files, which need no token, and its settings."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import msgspec
from litestar import Response, get, put
from litestar.di import NamedDependency
from litestar.params import FromPath

from gateway.api.auth import NO_HEADER_NEEDED, device_name, holder_of
from gateway.api.bodies import AnyRequest
from gateway.errors import NotFound
from gateway.service import Gateway
from gateway.settings import ShownName

# With Trusted Types required, a string cannot become markup even by mistake.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self';"
    " manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types worker"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Cache-Control": "no-cache",
}
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
BACKGROUND = "#0d1117"
STATIC: dict[str, Any] = {"opt": NO_HEADER_NEEDED, "include_in_schema": False}


class PageSettings(msgspec.Struct, kw_only=True):
    """`device` is the caller as turns name it; `max_seconds` is the longest recording."""

    name: str
    device: str | None
    max_seconds: int


class Renaming(msgspec.Struct):
    name: ShownName


@cache
def _files() -> dict[str, bytes]:
    folder = files("gateway").joinpath("web", "phone")
    return {
        file.name: file.read_bytes() for file in folder.iterdir() if PurePath(file.name).suffix in MEDIA_TYPES
    }


def _respond(request: AnyRequest, content: bytes, media_type: str) -> Response[bytes]:
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    if request.headers.get("if-none-match") == tag:
        return Response(b"", status_code=304, headers=HEADERS | {"ETag": tag})
    return Response(content, media_type=media_type, headers=HEADERS | {"ETag": tag})


def _file(request: AnyRequest, name: str) -> Response[bytes]:
    if name not in _files():
        raise NotFound("not_found", f"the phone page has no file {name!r}")
    return _respond(request, _files()[name], MEDIA_TYPES[PurePath(name).suffix])


@get("/", sync_to_thread=True, **STATIC)
def phone_page(request: AnyRequest) -> Response[bytes]:
    return _file(request, "index.html")


@get("/meta", sync_to_thread=True, **STATIC)
def meta_page(request: AnyRequest) -> Response[bytes]:
    return _file(request, "meta.html")


@get("/phone/{name:str}", sync_to_thread=True, **STATIC)
def page_file(request: AnyRequest, name: FromPath[str]) -> Response[bytes]:
    return _file(request, name)


@get("/sw.js", sync_to_thread=True, **STATIC)
def service_worker(request: AnyRequest) -> Response[bytes]:
    """Any change to a file changes these bytes, which makes browsers fetch the whole set again."""
    paths = ["/", *(f"/phone/{name}" for name in sorted(_files()))]
    version = hashlib.sha256(b"".join(_files()[name] for name in sorted(_files()))).hexdigest()[:16]
    head = b"const SHELL = %s;\n" % msgspec.json.encode({"version": version, "paths": paths})
    return _respond(request, head + _files()["offline.js"], MEDIA_TYPES[".js"])


@get("/manifest.webmanifest", **STATIC)
async def manifest(request: AnyRequest, gateway: NamedDependency[Gateway]) -> Response[bytes]:
    icons = [
        {"src": f"/phone/icon-{size}.png", "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
        for size in (192, 512)
        for purpose in ("any", "maskable")
    ]
    content = {
        "id": "/",
        "name": gateway.display_name.name,
        "start_url": "/",
        "display": "standalone",
        "background_color": BACKGROUND,
        "theme_color": BACKGROUND,
        "icons": icons,
    }
    return _respond(request, msgspec.json.encode(content), "application/manifest+json")


@get("/authority.crt", **STATIC)
async def authority(request: AnyRequest, gateway: NamedDependency[Gateway]) -> Response[bytes]:
    certificate = gateway.listeners.certificate
    if certificate is None or certificate.authority is None:
        raise NotFound("no_authority", "this gateway has made no certificate: `murmux serve --https` does")
    return _respond(request, certificate.authority, "application/x-x509-ca-cert")


@get("/api/page")
async def page_settings(request: AnyRequest, gateway: NamedDependency[Gateway]) -> PageSettings:
    return PageSettings(
        name=gateway.display_name.name,
        device=device_name(holder_of(request), None),
        max_seconds=gateway.settings.speech.max_seconds,
    )


@put("/api/page/name", status_code=204)
async def rename(gateway: NamedDependency[Gateway], data: Renaming) -> None:
    """Change the display name. Open pages follow at once, through the event `name.changed`."""
    await gateway.display_name.change(data.name)


ROUTES = [phone_page, meta_page, page_file, service_worker, manifest, authority, page_settings, rename]
