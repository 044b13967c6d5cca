"""What Copilot needs to go on with a conversation, which remembers its folder, model, effort and context window."""

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.backends.copilot.rpc import HEADLESS, request
from termyard.agents.discovery import replies_by_id
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.model.choices import ModelChoices

REPOSITORY_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
# The models of a user's own provider are not listed. They start with this or with none, and no flag unsets an effort.
UNLISTED_EFFORT = "medium"


def _parse_defaults(output: str, context: DefaultsContext) -> ModelChoices:
    """Read its settings. No call reveals the model that its service would choose, so that case gets Auto."""
    replies, cwd, env = replies_by_id(output), context.cwd, context.env
    settings = {name: each.get("value") for name, each in replies["1"]["result"]["settings"].items()}
    root = next((folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), cwd)
    for name in REPOSITORY_SETTINGS:
        settings |= parse_settings(read_settings(root / name)) or {}
    named = env.get("COPILOT_MODEL") or env.get("COPILOT_PROVIDER_MODEL_ID") or settings.get("model")
    model = context.model or named or "auto"
    listed = next((each for each in replies["2"].get("result", {}).get("models", ()) if each["id"] == model), None)
    effort = settings.get("effortLevel") or (UNLISTED_EFFORT if context.had_effort and not listed else None)
    if listed and effort not in (listed.get("supportedReasoningEfforts") or ()):
        effort = listed.get("defaultReasoningEffort")
    return ModelChoices(model=model, effort=effort, context_window=settings.get("contextTier") or "default")


RESUMING = ResumeSpec(
    folder_args=("-C", "{}"),
    defaults=DefaultsQuery(
        kept=("model", "effort", "context_window"),
        args=HEADLESS,
        requests=request(1, "user.settings.get") + request(2, "models.list"),
        is_answered=lambda output: replies_by_id(output).keys() >= {"1", "2"},
        parse=_parse_defaults,
    ),
)
