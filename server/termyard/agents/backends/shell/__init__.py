"""The backend for the user's own shell."""

from termyard.agents.backend import Backend

BACKEND = Backend(
    id="shell",
    label="Shell",
    color="#8b949e",
    mark="terminal",
    commands=("bash", "sh"),
    install_hint="Set SHELL to the path of an installed shell.",
    args=("-l",),
    is_shell=True,
    newline=None,
)
