"""The backend of OpenClaude, a fork of Claude Code. It gets those flags that its help shows."""

from dataclasses import replace

from termyard.agents.backends import claude

BACKEND = replace(
    claude.BACKEND,
    id="openclaude",
    label="OpenClaude",
    color="#c08457",
    mark="pinwheel",
    commands=("openclaude",),
    aliases=(),
    install_hint="Put `openclaude` on your PATH.",
    is_verified=False,
    # Its models depend on its provider, and it is not known where it keeps a login.
    fallback_models=(),
    discovery=None,
    accounts=None,
    transcripts=None,
    pager=None,
    input=None,
)
