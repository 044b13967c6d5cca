"""Reading and editing the config file through the API, with its secrets masked and its layout kept."""

import stat
import tomllib

import pytest

from termyard.composition import standard_product
from termyard.features.config.toml_edits import edited, set_entry
from termyard.model.errors import Conflict
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.tab import Tab

COMMENTED = """# My set-up
port = 7420  # as ever

[agents.mine]  # the wrapper
backend = "claude"
args = [
  "--verbose",  # for now
]
label = "Old"  # shown in the picker
env = { KEEP = "1", DROP = "2" }

# Codex asks first
[defaults.codex]
permission_mode = "manual"
"""


def config_error(server):
    return server.api.get("/api/agents").json()["config_error"]


def test_secrets_can_be_saved_but_are_never_returned(server):
    server.install("mine", '#!/bin/sh\necho "No way into $DATABASE with $*" >&2; exit 1')
    entry = {
        "base": "claude",
        "args": ["--api-key", "hunter2-a", "--fast", "--token", "hunter2-b", "--password=hunter2-c"],
        "env": {"DATABASE": "hunter2-d", "MODE": "on"},
    }
    answers = [server.api.put("/api/config/agents/mine", json=entry)]
    answers += [server.api.put("/api/config/defaults/pi", json={"env": {"DATABASE": "hunter2-e"}})]
    assert "No way into ***" in server.refresh("mine")["reason"]
    get_paths = [each.path for each in standard_product().operations.values() if each.method == "GET"]
    answers += [server.api.get(path.replace("{id}", "mine")) for path in get_paths]
    printed = [server.run(*command).stdout for command in (["doctor"], ["run", "mine", "--dry-run"])]
    assert all("mine" in each for each in printed)
    assert "hunter2" not in "".join([*(each.text for each in answers), *printed, server.output])

    shown = server.api.get("/api/config").json()["agents"]["mine"]
    assert shown["env"] == {"DATABASE": "***", "MODE": "***"}
    assert shown["args"] == ["--api-key", "***", "--fast", "--token", "***", "--password=***"]
    for change in ({"env": {"RENAMED": "***"}}, {"args": ["--other", "***"]}, {"args": ["--password=***x"]}):
        assert server.api.put("/api/config/agents/mine", json=shown | change).status_code == 422
    change = {"args": shown["args"][2:], "env": shown["env"] | {"MODE": "off"}}
    server.api.put("/api/config/agents/mine", json=shown | change).raise_for_status()
    kept = tomllib.loads(server.config.read_text())["agents"]["mine"]
    assert (kept["args"], kept["env"]) == (entry["args"][2:], {"DATABASE": "hunter2-d", "MODE": "off"})


def test_a_repeated_flag_is_masked_each_time_and_a_copy_never_saves_a_mask(server):
    args = ["--header", "X-Pass: hunter2-a", "--header", "X-Pass: hunter2-b"]
    shown = server.api.put("/api/config/agents/mine", json={"args": args}).json()["agents"]["mine"]
    assert shown["args"] == ["--header", "***", "--header", "***"]

    assert server.api.put("/api/config/agents/copy", json=shown).status_code == 422
    server.api.put("/api/config/agents/mine", json=shown | {"label": "Mine"}).raise_for_status()
    server.api.put("/api/config/agents/loud", json={"args": ["Be ***brief***"]}).raise_for_status()
    saved = tomllib.loads(server.config.read_text())["agents"]
    assert {id: each["args"] for id, each in saved.items()} == {"mine": args, "loud": ["Be ***brief***"]}


def test_a_bad_agent_stops_start_up(stopped_server):
    stopped_server.configure('[agents.mine]\nbase = "clod"')
    result = stopped_server.run("serve", "--port", "0")
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert f"{stopped_server.config}: [agents.mine]: unknown base 'clod'" in result.stderr


def test_an_open_page_is_told_of_an_edit_and_a_typo_breaks_nothing(server):
    install_recorder(server, "mine")
    with Tab(server) as tab:
        server.configure("[agents.mine]")
        tab.wait_for("catalog")

    for typo in ("[agents.mine", "[agents.mine]\nlable = 'x'", "prot = 1"):
        server.configure(typo)
        assert str(server.config) in config_error(server)
        recorded_launch(server, server.open("mine")["id"])
        assert server.api.put("/api/config/agents/other", json={}).status_code == 409
        assert server.config.read_text() == typo
    assert server.run("link").returncode == 0

    server.configure("[defaults.codex]\nenabled = false")
    assert config_error(server) is None
    assert server.agents().keys().isdisjoint({"mine", "codex"})
    assert "disabled" in server.refusal("codex")


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"])
def test_an_edit_keeps_comments_line_endings_and_a_symlink(server, bom, newline):
    def saved(text):
        return (bom + text.replace("\n", newline)).encode()

    (real := server.home / "dotfiles.toml").write_bytes(saved(COMMENTED))
    real.chmod(0o640)
    server.config.parent.mkdir(parents=True)
    server.config.symlink_to(real)
    mine = server.api.get("/api/config").json()["agents"]["mine"]

    server.api.put("/api/config/agents/mine", json=mine | {"label": "Néw"}).raise_for_status()

    assert real.read_bytes() == saved(COMMENTED.replace("Old", "Néw"))
    assert (server.config.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert server.agents()["mine"]["label"] == "Néw"


def test_agents_are_added_changed_and_removed(server):
    server.configure(COMMENTED)
    awkward = {"command": 'my "tool"', "args": ["a\nb", "\\"], "env": {"A.B": "é"}}

    server.api.put("/api/config/agents/new.one", json=awkward).raise_for_status()
    server.api.put("/api/config/agents/mine", json={"base": "pi", "env": {"KEEP": "3"}}).raise_for_status()
    server.api.put("/api/config/defaults/gemini", json={"enabled": False}).raise_for_status()

    assert tomllib.loads(server.config.read_text()) == {
        "port": 7420,
        "agents": {"mine": {"backend": "pi", "env": {"KEEP": "3"}}, "new.one": awkward},
        "defaults": {"codex": {"permission_mode": "manual"}, "gemini": {"enabled": False}},
    }
    for id in ("new.one", "mine"):
        assert server.api.delete(f"/api/config/agents/{id}").status_code == 204
    assert server.agents().keys().isdisjoint({"mine", "new.one", "gemini"})
    assert "# Codex asks first\n[defaults.codex]" in server.config.read_text()


LAYOUTS = {
    "no last newline": '# Mine\n[agents.a]\nlabel = "A"',
    "comments alone": "# Mine\n# [agents.old]\n",
    "tables apart": '# Mine\n[agents.a]\nlabel = "A"\n[defaults.pi]\n\n[agents.b]\n[agents.a.env]\nK = "v"\n# End\n',
    "inline": '# Mine\nagents = { a = { label = "A" } }\n',
    "one line each": '# Mine\n[agents]\na = { label = "A" }\n',
    "long string": '# Mine\n[agents.b]\nargs = ["""\n# text\n[agents.a]\n"""]\n',
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("id", ["a", "new"])
def test_an_edit_works_however_the_file_is_laid_out(text, id):
    values = {"label": "B", "args": ["x"], "env": {"K": "w"}}
    expected = tomllib.loads(text)
    expected.setdefault("agents", {})[id] = values

    result = edited(text, lambda document: set_entry(document, "agents", id, values))

    assert tomllib.loads(result) == expected
    assert result.startswith("# Mine\n")
    assert result.count("#") == text.count("#")


def test_an_edit_that_tomlkit_cannot_make_is_refused():
    with pytest.raises(Conflict, match="in an editor"):
        edited('agents.a.label = "x"\nagents.a.env.A = "1"\n', lambda document: set_entry(document, "agents", "a", {}))


def test_an_edit_that_would_change_the_meaning_of_other_keys_is_refused():
    with pytest.raises(Conflict, match="in an editor"):
        edited(
            'agents.a.label = "A"\nport = 1\n', lambda document: set_entry(document, "agents", "new", {"args": ["x"]})
        )


def test_a_first_edit_makes_a_private_file_and_a_bad_one_writes_nothing(server):
    for path, body in (("agents/claude", {}), ("agents/mine", {"base": "clod"}), ("defaults/clod", {})):
        assert server.api.put(f"/api/config/{path}", json=body).status_code == 422
    assert server.api.put("/api/config/agents/mine", json={"args": ["x" * 100_000] * 11}).status_code == 413
    assert not server.config.exists()

    server.api.put("/api/config/agents/mine", json={}).raise_for_status()

    assert stat.S_IMODE(server.config.stat().st_mode) == 0o600
    assert "mine" in server.agents()
