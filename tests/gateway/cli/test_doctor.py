from tests.support.gateway import Gateway, start_practice_agents
from tests.support.mcp import Agent

NO_DRIVER = '[desktop.driver]\ncommand = ["no-such-driver"]\n'


def doctor(gateway, tmux):
    """With no gateway running."""
    gateway.url = ""
    del gateway.env["MURMUX_TOKEN"]
    return gateway.run("doctor", "--tmux-socket", tmux.socket, "--data-dir", gateway.data)


def test_a_sound_machine_passes(tmux):
    start_practice_agents(tmux, "yams")
    done = doctor(Gateway(tmux, "[desktop]\nenabled = false\n"), tmux)
    assert "ok   agents: yams (" in done.stdout
    assert "ok   speech: the model tiny is downloaded" in done.stdout
    assert "need one called life_manager" in done.stdout
    assert done.returncode == 0


def test_each_fault_comes_with_its_remedy(tmux):
    # The host's "connection" is a command that fails, so that nothing is contacted.
    host = '[hosts.box]\nssh = "box"\noptions = ["ProxyCommand=false"]\n'
    https = '[https]\nenabled = true\ncertificate = "lost.pem"\n'
    done = doctor(Gateway(tmux, host + https + NO_DRIVER, env={"XDG_CACHE_HOME": str(tmux.folder)}), tmux)
    lines = {line.partition(":")[0]: line for line in done.stdout.splitlines()}
    assert "tmux is not running" in lines["fail tmux"]
    assert "`ssh box tmux ls`" in lines["fail host box"]
    assert "murmux demo" in lines["fail agents"]
    assert "murmux fetch-models" in lines["note speech"]
    assert "lost.pem" in lines["fail https"]
    assert "murmux talk" in lines.get("note microphone", lines.get("ok   microphone"))
    assert "check its command" in lines["fail desktop"]
    assert done.returncode == 1


def test_a_missing_driver_is_reported_everywhere_and_breaks_nothing_else(tmux):
    start_practice_agents(tmux, "life_manager")
    with Gateway(tmux, NO_DRIVER) as gateway:
        assert "no-such-driver" in Agent(gateway, "life_manager").refused("screenshot")
        assert gateway.http.get("/api/cua/screen").status_code == 503
        assert "no-such-driver" in gateway.ask("What's on the screen?")["summary"]
        health = gateway.get("/health")
        assert (health["ready"], health["desktop"]) == (True, "failed")
        assert "fail desktop: cannot run" in gateway.run("doctor").stdout
        assert gateway.ask("Buy milk")["outcome"] == "answered"


def test_https_that_was_turned_on_by_a_flag_is_seen(tmux):
    with Gateway(tmux, '[https]\nhost = "127.0.0.1"\n' + NO_DRIVER, args=["--https-port", "0"]) as gateway:
        port = gateway.get("/api/addresses")["https_port"]
        assert f"ok   https: on, at port {port}\n" in gateway.run("doctor").stdout
