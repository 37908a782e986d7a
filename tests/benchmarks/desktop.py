"""What the gateway adds to each call of the Cua driver, and how soon a stop takes hold.

Two like desktops run side by side. On one the driver is called directly, on the other through `/mcp`, in
alternating order. Both clients are bare JSON-RPC. Direct typing reads its text back, too.
"""

import argparse
import asyncio
import os
import statistics
import time
from contextlib import ExitStack

import httpx

from cua_client import DriverSettings, Refused, launch
from cua_client.link import DriverLink
from cua_client.replies import refusal
from cua_client.sessions import FOREGROUND, MOTION
from tests.support.desktop import Display, Site, eventually, ref
from tests.support.gateway import Gateway, start_practice_agents
from tests.support.tmux import PATIENCE, TmuxServer, until

TEXT = "héllo 你好"
SNAPSHOT = {"snapshot_format": "semantic_v2"}
ELEMENTS = {"tree_format": "elements", "include_screenshot": False, "timeout_ms": 5000}
BROWSER = ("screenshot", "browser_navigate", "browser_read", "browser_click", "browser_type")
NATIVE = ("desktop_read", "desktop_click", "desktop_key", "desktop_type")


class Direct:
    """Each method is named after the gateway's tool, and does that tool's work."""

    def __init__(self, link, site):
        self.link, self.site = link, site

    async def call(self, tool, **arguments):
        params = {"name": tool, "arguments": {"session": "yams-3", **arguments}}
        reply = await self.link.request("tools/call", params, PATIENCE)
        if refused := refusal(reply):
            raise refused
        return reply.data

    async def find(self, app):
        window = (await eventually(lambda: self.call("list_windows", app=app), "window_id"))["windows"][0]
        return {"pid": window["pid"], "window_id": window["window_id"]}

    async def open_browser(self):
        await self.call("start_session")
        await self.call("set_agent_cursor_motion", **MOTION)
        await self.call("browser_prepare", allow_launch=True, profile={"mode": "isolated_new"})
        window = await self.find("chromium")
        bound = await eventually(lambda: self.call("get_browser_state", **window), "exact")
        self.tab = {"target_id": bound["target_id"], "tab_id": bound["tabs"][0]["tab_id"]}

    async def open_editor(self):
        self.editor = await self.find("mousepad")
        await eventually(self.desktop_read, "element_token")

    async def screenshot(self):
        await self.call("get_desktop_state")

    async def browser_navigate(self):
        await self.call("browser_navigate", **self.tab, url=self.site.url)

    async def browser_read(self):
        page = await self.call("get_browser_state", **self.tab, **SNAPSHOT)
        self.refs = {element["name"]: element["ref"] for element in page["refs"]}
        return page

    async def browser_click(self):
        await self.call("browser_click", **self.tab, ref=self.refs["Count"], **FOREGROUND)

    async def browser_type(self):
        await self.call("browser_type", **self.tab, ref=self.refs["Name"], text=TEXT, replace=True)
        assert TEXT in str(await self.browser_read())

    async def desktop_read(self):
        return await self.call("get_window_state", **self.editor, **ELEMENTS)

    async def desktop_click(self):
        await self.call("click", scope="desktop", x=900, y=400)

    async def desktop_key(self):
        await self.call("press_key", **self.editor, key="enter", **FOREGROUND)

    async def desktop_type(self):
        await self.call("type_text", **self.editor, text=TEXT, **FOREGROUND)
        assert TEXT in str(await self.desktop_read())


class ThroughGateway:
    def __init__(self, http, site):
        self.http, self.site = http, site

    async def call(self, tool, **arguments):
        request = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        result = (await self.http.post("/mcp", json=request)).json()["result"]
        if result.get("isError"):
            raise Refused("refused", result["content"][0]["text"])
        return result["content"][-1]["text"]

    async def open_editor(self):
        await eventually(self.desktop_read, "] text")

    async def screenshot(self):
        await self.call("screenshot")

    async def browser_navigate(self):
        await self.call("browser_navigate", url=self.site.url)

    async def browser_read(self):
        self.page = await self.call("browser_read")
        return self.page

    async def browser_click(self):
        await self.call("browser_click", ref=ref(self.page, 'button "Count"'))

    async def browser_type(self):
        assert TEXT in await self.call(
            "browser_type", ref=ref(self.page, 'textbox "Name"'), text=TEXT, replace=True
        )

    async def desktop_read(self):
        return await self.call("desktop_read")

    async def desktop_click(self):
        await self.call("desktop_click", x=900, y=400)

    async def desktop_key(self):
        await self.call("desktop_key", key="enter")

    async def desktop_type(self):
        assert TEXT in await self.call("desktop_type", text=TEXT)


async def compare(sides, tool, rounds):
    """One table row. The first round warms up."""
    times = {side: [] for side in sides}
    for number in range(rounds + 1):
        for side in sides[:: 1 if number % 2 else -1]:
            began = time.perf_counter()
            await getattr(side, tool)()
            times[side].append((time.perf_counter() - began) * 1000)
            if tool == "browser_navigate":
                await eventually(side.browser_read, "Elsewhere")
    direct, through = (statistics.median(times[side][1:]) for side in sides)
    added = through - direct
    met = "yes" if added < max(20, direct / 10) else "no"
    figures = f"{direct:.0f} | {through:.0f} | {added:+.0f} | {through / direct:.2f}"
    print(f"| `{tool}` | {rounds} | {figures} | {met} |")


async def time_stops(gateway, through, site, rounds):
    times = []
    for _ in range(rounds):
        site.gets.clear()
        site.released.clear()
        action = asyncio.create_task(through.call("browser_navigate", url=site.url + "/slow"))
        await until(lambda: "/slow" in site.gets)
        began = time.perf_counter()
        asked = asyncio.create_task(asyncio.to_thread(gateway.ask, "Stop"))
        (error,) = await asyncio.gather(action, return_exceptions=True)
        times.append((time.perf_counter() - began) * 1000)
        assert "stopped by the user" in str(error)
        site.released.set()
        await asked
        await asyncio.to_thread(gateway.http.delete, "/api/cua/stop")
        await eventually(through.browser_read, "Elsewhere")
    print(f'\nFrom a typed "Stop" to the call\'s return: {max(times):.0f} ms at most, in {rounds} stops.')


async def run(rounds):
    with ExitStack() as stack:
        here, there, site, tmux = (
            stack.enter_context(kind()) for kind in (Display, Display, Site, TmuxServer)
        )
        start_practice_agents(tmux, "yams")
        gateway = Gateway(tmux, '[desktop]\nallow = ["yams"]\n' + there.toml())
        stack.callback(gateway.stop)
        gateway.start()
        headers = {
            "Authorization": f"Bearer {gateway.post('/api/tokens', agent='yams')['token']}",
            "Accept": "application/json, text/event-stream",
        }
        settings = DriverSettings(env=here.env)
        link = await DriverLink.open(
            launch.command(settings), launch.environment(settings, here.folder), PATIENCE
        )
        async with httpx.AsyncClient(
            base_url=gateway.url, headers=headers, timeout=PATIENCE, trust_env=False
        ) as http:
            direct, through = sides = (Direct(link, site), ThroughGateway(http, site))
            await direct.open_browser()
            for side in sides:
                await side.browser_navigate()
                await eventually(side.browser_read, "Elsewhere")
            print("| Tool | Calls | Direct, median ms | Gateway | Added | Ratio | Under 10% or 20 ms |")
            print("|---|---|---|---|---|---|---|")
            for tool in BROWSER:
                await compare(sides, tool, rounds)
            with here.editor(), there.editor():
                for side in sides:
                    await side.open_editor()
                for tool in NATIVE:
                    await compare(sides, tool, rounds // 3 if tool in NATIVE[2:] else rounds)
            await time_stops(gateway, through, site, 5)
        await link.close()
    print(f"Load at the end: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=24)
    asyncio.run(run(max(3, parser.parse_args().rounds)))
