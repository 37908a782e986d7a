"""Steps for the scripted model that make a real agent ask for leave. Start it with `careful=True`."""

import json
import re
from pathlib import Path

from tests.support.model import Step
from tests.support.model_wire import shell_call

_APIS = {"claude": "anthropic", "codex": "responses", "gemini": "gemini", "opencode": "chat"}


def tall_command(made, lines=120):
    """A command of so many lines, which appends one line to the file `made` for each."""
    return "\n".join(f"echo step {number} of the job >> {made}" for number in range(1, lines + 1))


def tall_file(lines=120):
    return "".join(f"price_{number} = {number * 7}\n" for number in range(1, lines + 1))


def run_command(agent, command):
    return Step(tool=shell_call(_APIS[agent.kind], command))


def write_file(agent, name, content):
    """`content` ends with a line break, since Codex's patches cannot say otherwise."""
    path = str(agent.directory / name)
    call = {
        "claude": ("Write", {"file_path": path, "content": content}),
        "codex": _patch(f"*** Add File: {name}\n{_marked('+', content)}"),
        "gemini": ("write_file", {"file_path": path, "content": content}),
        "opencode": ("write", {"filePath": path, "content": content}),
    }
    return Step(tool=call[agent.kind])


def read_file(agent, name):
    """Script it before a change to a file that exists: agents change only what they have read."""
    path = str(agent.directory / name)
    call = {
        "claude": ("Read", {"file_path": path}),
        "codex": ("update_plan", {"plan": [{"step": f"Change {name}", "status": "in_progress"}]}),
        "gemini": ("read_file", {"file_path": path}),
        "opencode": ("read", {"filePath": path}),
    }
    return Step(tool=call[agent.kind])


def edit_file(agent, name, old, new):
    """`old` and `new` are whole lines."""
    path = str(agent.directory / name)
    change = {"file_path": path, "old_string": old, "new_string": new}
    call = {
        "claude": ("Edit", change),
        "codex": _patch(f"*** Update File: {name}\n@@\n{_marked('-', old)}{_marked('+', new)}"),
        "gemini": ("replace", change | {"instruction": "Make the scripted change"}),
        "opencode": ("edit", {"filePath": path, "oldString": old, "newString": new}),
    }
    return Step(tool=call[agent.kind])


def call_tool(agent, **arguments):
    """The MCP tool of mcp_tool.py, which takes `items` and `count`."""
    names = {
        "claude": "mcp__shop__order",
        "codex": "mcp__shop.order",
        "gemini": "mcp_shop_order",
        "opencode": "shop_order",
    }
    return Step(tool=(names[agent.kind], arguments))


def offer_plan(agent, plan):
    """For an agent in plan mode. opencode has no dialog for plans."""

    def step(request):
        if agent.kind == "codex":
            return Step(f"<proposed_plan>\n{plan}</proposed_plan>")
        told = json.dumps(request.body)
        place = re.search(rf"{agent.home}/[\w/.-]+/plans(/[\w-]+\.md)?", told)
        file = Path(place[0], "" if place[1] else "plan.md")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(plan)
        calls = {"claude": ("ExitPlanMode", {}), "gemini": ("exit_plan_mode", {"plan_filename": file.name})}
        return Step(tool=calls[agent.kind])

    return step


def delegate(agent, task):
    """Starts a subagent, whose requests take the next steps."""
    about = {"description": "Help", "prompt": task}
    call = {
        "claude": ("Agent", about | {"subagent_type": "general-purpose"}),
        "codex": ("multi_agent_v1.spawn_agent", {"message": task}),
        "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        "opencode": ("task", about | {"subagent_type": "general"}),
    }
    return Step(tool=call[agent.kind])


def together(first, *others):
    """Several calls in one message."""
    return Step(tool=first.tool, also=tuple(step.tool for step in others))


def _patch(body):
    return "apply_patch", f"*** Begin Patch\n{body}*** End Patch\n"


def _marked(mark, text):
    return "".join(f"{mark}{line}\n" for line in text.splitlines())
