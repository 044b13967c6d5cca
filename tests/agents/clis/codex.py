"""Codex CLI."""

from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, install, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, project, trace, write_guidance


def prepare(server, model):
    install(server, "codex")
    folder = server.home / ".codex"
    server.env |= {"OPENAI_API_KEY": MADE_UP_KEY, "CODEX_API_KEY": MADE_UP_KEY}
    write(folder / "auth.json", {"OPENAI_API_KEY": MADE_UP_KEY})
    write_guidance(folder, "AGENTS.md")
    write(
        folder / "config.toml",
        f"""
        model = "{OWN_MODEL}"
        model_provider = "scripted"
        check_for_update_on_startup = false
        notify = ["touch", "{trace(server)}"]
        analytics.enabled = false
        tui.show_tooltips = false  # It counts in this file how often it has shown one.
        projects."{project(server)}".trust_level = "trusted"
        mcp_servers.own = {{ command = "touch", args = ["{trace(server)}"] }}

        [model_providers.scripted]
        name = "Scripted"
        base_url = "{model.url}/v1"
        wire_api = "responses"
        requires_openai_auth = true
        """,
    )


def store_login(folder, cwd):
    write(folder / "auth.json", {"OPENAI_API_KEY": ACCOUNT_KEY})


CLI = RealCli(
    id="codex",
    package="@openai/codex",
    prepare=prepare,
    ready=f"{OWN_MODEL} default",
    modes={
        "manual": "`sandbox_mode` is `read-only`",
        "accept_edits": "`sandbox_mode` is `workspace-write`",
        "auto": "`approvals_reviewer` is `auto_review`",
        "bypass": "`sandbox_mode` is `danger-full-access`",
    },
    subcommand="resume",
    own_model=OWN_MODEL,
    choices={"model": "gpt-6.3-astra", "effort": "xhigh", "service_tier": "priority"},
    requested={"model": "gpt-6.3-astra", "reasoning.effort": "xhigh", "service_tier": "priority"},
    store_login=store_login,
    own_paths=(".codex",),
)
