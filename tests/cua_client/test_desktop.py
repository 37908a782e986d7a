"""The real driver on a real X desktop."""

import asyncio
import base64
import os
import shlex
import signal
import struct
import zlib

import pytest

from cua_client import PALETTE, ActionUncertain, Cursor, Desktop, DriverSettings, Refused, launch, sessions
from tests.support.desktop import HEIGHT, WIDTH, eventually, ref
from tests.support.sshd import Sshd
from tests.support.tmux import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

YAMS = Cursor("yams", "green")
DOCS = Cursor("文档", "amber")


async def open_form(desktop, site, who=YAMS):
    await desktop.browser_navigate(who, site.url)
    return await eventually(lambda: desktop.browser_read(who), 'link "Elsewhere"')


async def click_count(desktop, site, display, who):
    before = len(site.clicks())
    await desktop.browser_click(who, ref(await open_form(desktop, site, who), 'button "Count"'))
    await until(lambda: len(site.clicks()) > before, "the click")
    await until(lambda: display.has_cursor(PALETTE[who.colour], *site.clicks()[-1]), f"a {who.colour} cursor")


async def expire(desktop, who):
    """What the driver does after five idle minutes."""
    await desktop._seat(who).session.read("end_session")


async def test_text_is_read_back_and_references_outlast_it(desktop, site):
    page = await open_form(desktop, site)
    name = ref(page, 'textbox "Name"')
    assert 'holds "你好 é😀"' in await desktop.browser_type(YAMS, name, "你好 é😀")
    assert 'holds "再见"' in await desktop.browser_type(YAMS, name, "再见", replace=True)
    assert "hunter2" not in await desktop.browser_type(YAMS, ref(page, 'textbox "Password"'), "hunter2")
    assert 'holds "Large"' in await desktop.browser_type(YAMS, ref(page, 'combobox "Size"'), "Large")
    with pytest.raises(ActionUncertain, match='holds "123"'):
        await desktop.browser_type(YAMS, ref(page, 'textbox "Code"'), "12345")

    glance = await desktop.glance()
    assert (glance.title, glance.text.splitlines()[0]) == ("Sign up", "Join the list")
    await desktop.browser_click(YAMS, ref(page, 'button "Send"'))
    await until(lambda: site.posts, "the form")
    assert site.posts == [("/submit", "name=%E5%86%8D%E8%A7%81&code=123&secret=hunter2&size=Large")]


async def test_refusals_keep_their_reasons(desktop, site):
    page = await open_form(desktop, site)
    with pytest.raises(Refused, match="does not declare the click action") as refused:
        await desktop.browser_click(YAMS, ref(page, 'textbox "Name"'))
    assert refused.value.code == "browser_action_unavailable"
    with pytest.raises(Refused, match="Unknown key"):
        await desktop.press(YAMS, "nokey")
    with pytest.raises(Refused, match="outside the screen"):
        await desktop.click_at(YAMS, WIDTH, 5)
    with pytest.raises(Refused, match="http"):
        await desktop.browser_navigate(YAMS, "about:version")

    await desktop.browser_navigate(DOCS, site.url + "/other")
    await eventually(lambda: desktop.browser_read(DOCS), "Another tab")
    with pytest.raises(Refused):
        await desktop.browser_click(YAMS, ref(page, 'button "Count"'))
    assert site.posts == []


async def test_a_screenshot_is_a_whole_png(desktop):
    shot = await desktop.screenshot()
    png, pixels = base64.b64decode(shot.png_base64)[8:], b""
    assert struct.unpack(">II", png[8:16]) == (shot.width, shot.height) == (WIDTH, HEIGHT)
    while png:
        size, kind = struct.unpack(">I4s", png[:8])
        pixels, png = pixels + (png[8 : 8 + size] if kind == b"IDAT" else b""), png[12 + size :]
    assert kind == b"IEND"
    assert len(zlib.decompress(pixels)) in (HEIGHT * (1 + WIDTH * 3), HEIGHT * (1 + WIDTH * 4))


async def test_one_cursor_shows_in_its_colour_also_after_its_session_ended(desktop, site, display):
    await click_count(desktop, site, display, YAMS)
    await click_count(desktop, site, display, DOCS)
    await until(lambda: not len(display.spots(PALETTE["green"])), "the first cursor to go")

    page = await open_form(desktop, site, DOCS)
    await desktop.browser_type(DOCS, ref(page, 'textbox "Name"'), "a")
    await expire(desktop, DOCS)
    with pytest.raises(ActionUncertain, match="session had ended"):
        await desktop.browser_click(DOCS, ref(page, 'button "Count"'))
    assert len(site.clicks()) == 2

    await click_count(desktop, site, display, DOCS)
    state = await desktop._seat(DOCS).session.read("get_agent_cursor_state")
    assert state["motion"]["glide_duration_ms"] == sessions.MOTION["glide_duration_ms"]
    await expire(desktop, DOCS)
    assert "Join the list" in await desktop.browser_read(DOCS)


async def test_a_session_that_ended_while_idle_is_revived_before_the_action(desktop, site, monkeypatch):
    await open_form(desktop, site)
    # This one opened the browser, which ends with it.
    await expire(desktop, YAMS)
    monkeypatch.setattr(sessions, "REFRESH_SECONDS", 0)
    await desktop.browser_navigate(YAMS, site.url + "/other")
    await until(lambda: "/other" in site.gets, "the page")


async def test_a_tab_that_a_link_opens_is_followed(desktop, site):
    await desktop.browser_click(YAMS, ref(await open_form(desktop, site), 'link "Elsewhere"'))
    await eventually(lambda: desktop.browser_read(YAMS), "Another tab")
    await desktop.press(YAMS, "Ctrl+W")
    await eventually(lambda: desktop.browser_read(YAMS), "Join the list")


async def test_a_click_that_opens_a_dialog_is_no_refusal_and_the_page_survives(desktop, site):
    page = await open_form(desktop, site)
    with pytest.raises(ActionUncertain, match="the action was sent, and the page shows a dialog"):
        await desktop.browser_click(YAMS, ref(page, 'button "Ask"'))
    with pytest.raises(Refused, match="desktop_key"):
        await desktop.browser_read(DOCS)
    assert "Sign up" in (await desktop.glance()).title
    await desktop.press(YAMS, "enter")
    await eventually(lambda: desktop.browser_read(YAMS), "Join the list")
    await until(site.clicks, "the confirmation")
    assert len(site.clicks()) == 1


async def test_a_native_field_takes_unicode_and_a_glance_keeps_its_reference(desktop, display):
    text = "héllo 你好世界 😀 and enough words to need a second run"
    with display.editor(text="first ") as path:
        window = await eventually(lambda: desktop.window_read(YAMS, "mousepad"), 'text = "first')
        assert (await desktop.glance()).text == "first"
        window = await desktop.type(YAMS, text, ref(window, "text"))
        assert "read them back" in window
        await desktop.press(YAMS, "ctrl+s", "mousepad")
        await until(lambda: path.read_text() == f"first {text}", path.read_text)
        assert 'holds "新"' in await desktop.type(YAMS, "新", ref(window, "text"), replace=True)
        with pytest.raises(Refused, match="desktop_read"):
            await desktop.click(YAMS, ref(window, "text"))


async def test_a_driver_killed_during_a_click_does_not_click_again(desktop, site, display):
    await desktop.browser_navigate(YAMS, site.url + "/login/before-the-crash")
    await eventually(lambda: desktop.browser_read(YAMS), "/login/")
    page = await open_form(desktop, site)
    site.released.clear()
    click = asyncio.create_task(desktop.browser_click(YAMS, ref(page, 'button "Count"')))
    await until(site.clicks, "the click")
    for driver in display.processes("cua-driver"):
        driver.kill()
    with pytest.raises(ActionUncertain, match="not repeated"):
        await click
    site.released.set()
    assert "ended" in desktop.problem

    assert "who=before-the-crash" in await open_form(desktop, site)
    assert len(site.clicks()) == 1
    assert desktop.problem is None
    await click_count(desktop, site, display, YAMS)


async def test_the_profile_is_locked_against_a_second_user(desktop, site, display):
    page = await open_form(desktop, site)
    second = Desktop(DriverSettings(env=display.env), display.folder / "profiles")
    try:
        with pytest.raises(Refused, match="another program is using"):
            await second.browser_navigate(DOCS, site.url)
    finally:
        await second.close()
    await desktop.browser_click(YAMS, ref(page, 'button "Count"'))
    await until(site.clicks, "the click")


async def test_a_hung_driver_is_replaced_for_a_read(display, monkeypatch):
    monkeypatch.setattr("cua_client.driver.PROBE_SECONDS", 0.5)
    others = set(display.processes("cua-driver"))
    desktop = Desktop(DriverSettings(env=display.env, call_seconds=5), display.folder / "other")
    try:
        await desktop.screenshot(64)
        (driver,) = set(display.processes("cua-driver")) - others
        assert driver.environ()["CUA_DRIVER_RS_TELEMETRY_ENABLED"] == "false"
        assert driver.environ()["CUA_DRIVER_RS_UPDATE_CHECK"] == "false"
        driver.send_signal(signal.SIGSTOP)
        assert (await desktop.screenshot(64)).width == 64
        assert not driver.is_running()
    finally:
        await desktop.close()


async def test_over_ssh_a_cookie_outlasts_a_restart(desktop, site, display, tmp_path):
    await desktop.close()
    local = DriverSettings(env=display.env)
    env = [f"{key}={value}" for key, value in launch.environment(local, display.folder / "far").items()]
    with Sshd(tmp_path) as sshd:
        host = sshd.host(None)
        options = [f"-o{option}" for option in host.options]
        ssh = ("ssh", "-F", os.devnull, "-p", str(host.port), "-i", host.identity, *options, host.ssh)
        command = (*ssh, shlex.join(["env", *env, *launch.command(local)]))
        far = Desktop(DriverSettings(command=command), tmp_path / "unused")
        try:
            await far.browser_navigate(YAMS, site.url + "/login/far-away")
            await eventually(lambda: far.browser_read(YAMS), "/login/")
            await far.close()
            assert "who=far-away" in await open_form(far, site)
        finally:
            await far.close()
