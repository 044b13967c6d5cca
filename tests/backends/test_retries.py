"""Finding a retry on a CLI's screen, and not in what its model has written."""

import pytest

from termyard.agents.registry import known_backends
from termyard.model.signals import Retrying

RULE = "─" * 40
# Each CLI's screen, its line about a retry, and the same words as a message of the model's.
SCREENS = {
    "claude": (
        f"❯ go\n\n{{}}\n\n   ● high · /effort\n{RULE}\n❯\xa0\n{RULE}\n  ⏸ manual mode on",
        "✻ 529 Overloaded · retrying in 12s ·\n  attempt 7/10",
        "● It printed\n  ✻ 529 Overloaded · retrying in 12s · attempt 7/10\n\n✻ Thinking…",
    ),
    "codex": (
        "› go\n\n{}\n\n› Ask Codex to do anything\n\n  home-grown default",
        "• Reconnecting... 7/10 (6s • esc to interrupt)\n  └ Overloaded",
        "• Reconnecting... 7/10 (6s • esc to interrupt)\n\n• Working (9s • esc to interrupt)",
    ),
    "gemini": (
        " > go\n✦ Before\n{}\n >   Type your message or @path/to/file",
        " ⠹ Rate limit reached. Cooling down... Retrying in 2s (Attempt 7/10) (esc to cancel, 2s)",
        "✦ Retrying in 2s (Attempt 7/10) (esc to cancel, 2s)\n ⠹ Thinking... (esc to cancel, 3s)",
    ),
}


@pytest.mark.parametrize("agent", SCREENS)
def test_only_the_status_line_counts(agent):
    screen, retry, quotation = SCREENS[agent]
    find = known_backends()[agent].screens.find_retry
    assert find(screen.format(retry)).fact == Retrying(7, 10)
    assert find(screen.format(quotation)) is None
