"""The Litestar application over a running gateway."""

from importlib.metadata import version

from litestar import Litestar
from litestar.datastructures import State
from litestar.di import Provide
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme

from gateway.api import (
    agents,
    auth,
    desktop,
    errors,
    events,
    g2,
    health,
    mcp,
    memories,
    openai_chat,
    pairing,
    plain,
    push,
    tokens,
    turns,
    web,
    websocket,
)
from gateway.api.bodies import MAX_JSON_BYTES, CheckedRequest
from gateway.api.schema import SchemaPage
from gateway.service import Gateway

SUBJECTS = (
    health,
    desktop,
    turns,
    agents,
    events,
    tokens,
    memories,
    mcp,
    pairing,
    plain,
    push,
    web,
    g2,
    openai_chat,
    websocket,
)


def create_app(gateway: Gateway) -> Litestar:
    return Litestar(
        route_handlers=[route for subject in SUBJECTS for route in subject.ROUTES],
        lifespan=[mcp.lifespan],
        guards=[auth.guard],
        dependencies={"gateway": Provide(lambda: gateway, sync_to_thread=False)},
        state=State({"gateway": gateway}),
        exception_handlers={Exception: errors.respond},
        request_class=CheckedRequest,
        request_max_body_size=MAX_JSON_BYTES,
        logging_config=None,
        openapi_config=OpenAPIConfig(
            title="murmux",
            version=version("murmux"),
            use_handler_docstrings=True,
            render_plugins=[SchemaPage()],
            components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
            security=[{"token": []}],
        ),
    )
