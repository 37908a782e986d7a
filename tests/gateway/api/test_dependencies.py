"""Parts reach handlers by name, which the type checker cannot follow."""

from tests.support.routes import unstarted_routes


async def test_each_part_is_asked_for_and_is_what_its_handlers_expect():
    app = unstarted_routes()
    parts = {name: await provider() for name, provider in app.dependencies.items()}
    handlers = (handler for methods in app.route_handler_method_map.values() for handler in methods.values())
    asked = {
        (name, parameter.origin or parameter.annotation)
        for handler in handlers
        for name, parameter in handler.parsed_fn_signature.parameters.items()
        if name in parts
    }

    assert {name for name, _ in asked} == parts.keys()
    assert [name for name, kind in asked if not isinstance(parts[name], kind)] == []
