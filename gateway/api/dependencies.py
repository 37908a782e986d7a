"""Hands the gateway's parts to the handlers that name them."""

from litestar.di import Provide


def provided(**parts: object) -> dict[str, Provide]:
    return {name: _provider(part) for name, part in parts.items()}


def _provider(part: object) -> Provide:
    return Provide(lambda: part, sync_to_thread=False)
