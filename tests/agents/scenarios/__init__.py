"""The rows of the status matrix. Each takes a `ScenarioRun`, and is the same for every CLI."""

from tests.agents.scenarios import conversations, dialogs, turns

SCENARIOS = {
    "plain_turn": turns.plain_turn,
    "approved": dialogs.approved,
    "denied": dialogs.denied,
    "esc_at_dialog": dialogs.esc_at_dialog,
    "interrupt": turns.interrupt,
    "question": dialogs.question,
    "subagent": turns.subagent,
    "api_error": turns.api_error,
    "clear": conversations.clear,
    "kill": turns.kill,
    "inbox": dialogs.inbox,
    "resume": conversations.resume,
    "branch": conversations.branch,
    "server_down": turns.server_down,
}
