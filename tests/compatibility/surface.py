"""What other programs are written against, and which changes to it would break them."""

from dataclasses import dataclass, field
from pathlib import Path

import click

from gateway.api.schema import completed
from gateway.cli import main
from tests.support.routes import unstarted_routes

SNAPSHOT = Path(__file__).with_name("surface.json")
STREAMS = {"Event": False, "ServerFrame": False, "ClientFrame": True}
# Each with the sign of a step that refuses more.
BOUNDS = {"minimum": 1, "minLength": 1, "minItems": 1, "maximum": -1, "maxLength": -1, "maxItems": -1}


def current():
    return {
        "openapi": completed(unstarted_routes().openapi_schema.to_schema()),
        "commands": dict(_commands(main, "murmux")),
    }


def _commands(command, name):
    parameters = {}
    arguments = (parameter for parameter in command.params if isinstance(parameter, click.Argument))
    places = {argument: [f"argument {number}"] for number, argument in enumerate(arguments, 1)}
    for parameter in command.params:
        choices = getattr(parameter.type, "choices", None)
        kind = "flag" if getattr(parameter, "is_flag", False) else parameter.type.name.removesuffix(" range")
        for spelling in places.get(parameter) or (*parameter.opts, *parameter.secondary_opts):
            parameters[spelling] = {"type": kind, "required": parameter.required}
            parameters[spelling] |= {"enum": sorted(map(str, choices))} if choices else {}
    yield name, parameters
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from _commands(command.get_command(context, word), f"{name} {word}")


@dataclass
class Part:
    """A route, field, frame, flag or enum value. `sent` if clients send it, rather than read it."""

    sent: bool = False
    required: bool = False
    types: set = field(default_factory=set)
    bounds: dict = field(default_factory=dict)


class Parts(dict):
    """Every part of a surface, by its place. References are followed, so a component may be renamed."""

    def __init__(self, surface):
        self.components = surface["openapi"]["components"]["schemas"]
        for path, operations in surface["openapi"]["paths"].items():
            for method, operation in operations.items():
                self.add_operation((f"{method.upper()} {path}",), operation)
        for name, sent in STREAMS.items():
            self.add((name,), self.components[name], sent)
        for name, parameters in surface["commands"].items():
            self[name,] = Part()
            for spelling, parameter in parameters.items():
                self.add((name, spelling), parameter, True, parameter["required"])

    def add_operation(self, place, operation):
        self[place] = Part()
        for parameter in operation.get("parameters", ()):
            name = f"{parameter['in']} {parameter['name']}"
            self.add((*place, name), parameter["schema"], True, parameter.get("required", False))
        if body := operation.get("requestBody"):
            self.add_content((*place, "body"), body, True)
        for status, response in operation["responses"].items():
            self.add_content((*place, status), response, False)

    def add_content(self, place, message, sent):
        self[place] = Part(sent, message.get("required", False))
        for media_type, content in message.get("content", {}).items():
            self.add((*place, media_type), content.get("schema", {}), sent)

    def add(self, place, schema, sent, required=False):
        part = self.setdefault(place, Part(sent, required))
        if "$ref" in schema:
            schema = self.components[schema["$ref"].rpartition("/")[2]]
        if tags := schema.get("discriminator"):
            for tag, reference in tags["mapping"].items():
                self.add((*place, tag), {"$ref": reference}, sent)
            return
        for option in (*schema.get("oneOf", ()), *schema.get("anyOf", ())):
            self.add(place, option, sent)
        kinds = schema.get("type", [])
        part.types |= {kinds} if isinstance(kinds, str) else set(kinds)
        part.bounds |= {name: schema[name] for name in BOUNDS if name in schema}
        self.update({(*place, f"= {value}"): Part() for value in schema.get("enum", ())})
        for name, member in schema.get("properties", {}).items():
            self.add((*place, name), member, sent, name in schema.get("required", ()))
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                self.add((*place, "each"), schema[key], sent)


def breaking_changes(released, now):
    old, new = Parts(released), Parts(now)
    both = (old.keys() & new.keys()) | {()}
    return [
        f"{' > '.join(place)}: {fault}"
        for place in sorted(old.keys() | new.keys())
        # What lies inside a new or a removed part needs no word of its own.
        if place[:-1] in both and (fault := _fault(old.get(place), new.get(place)))
    ]


def _fault(old, new):
    if new is None:
        return "removed"
    if new.sent and new.required and not (old and old.required):
        return "newly required"
    if old is None:
        return None
    if not (old.types <= new.types if old.sent else old.types >= new.types):
        return "retyped"
    if not old.sent:
        return "no longer always there" if old.required and not new.required else None
    for name, bound in new.bounds.items():
        if name not in old.bounds or (bound - old.bounds[name]) * BOUNDS[name] > 0:
            return f"a tighter {name}"
    return None
