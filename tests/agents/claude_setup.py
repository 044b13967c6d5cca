"""Sets up real Claude Code in a server's scratch home, as if the user had completed its first run."""

import json

from tests.agents.install import MADE_UP_KEY, install


def prepare_claude(server, model, *, trusted=None, settings=None):
    """Call it before the server starts. `trusted` lists the folders that get no trust dialog: by default, home."""
    install(server, "claude")
    server.env |= {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": MADE_UP_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    folders = [server.home] if trusted is None else trusted
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [MADE_UP_KEY[-20:]]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in folders},
    }
    (server.home / ".claude.json").write_text(json.dumps(state))
    (server.home / ".claude").mkdir()
    (server.home / ".claude" / "settings.json").write_text(json.dumps(settings or {}))
