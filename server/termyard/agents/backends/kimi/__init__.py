"""The Kimi Code backend: its flags and model discovery. It takes no hooks at launch, and reports its own state."""

from termyard.agents.backend import Backend
from termyard.agents.backends.kimi.input import INPUT
from termyard.agents.backends.kimi.modes import MODES, PERMISSION_ARGS
from termyard.agents.backends.kimi.resuming import RESUMING
from termyard.agents.backends.kimi.terminal import SCREENS, adjust_report
from termyard.agents.backends.kimi.transcript import PAGER, TRANSCRIPTS
from termyard.agents.discovery import Discovery, ModelListing, json_objects
from termyard.agents.models import Model


def _parse(output: str) -> ModelListing:
    models = [
        Model(id=alias, label=entry.get("displayName") or alias, context_tokens=entry.get("maxContextSize"))
        for alias, entry in json_objects(output)[0]["models"].items()
    ]
    return ModelListing(models, signed_in=bool(models))


BACKEND = Backend(
    id="kimi",
    label="Kimi Code",
    color="#38bdf8",
    mark="moon",
    commands=("kimi",),
    aliases=("kimi-code",),
    install_hint="npm install -g @moonshot-ai/kimi-code",
    is_verified=True,
    session_markers=("KIMI_CODE_SESSION_ID",),
    key_variables=("KIMI_MODEL_API_KEY",),
    permission_args=PERMISSION_ARGS,
    other_permission_flags=("--yes", "--auto-approve"),
    continue_flags=("--continue",),
    model_args=("--model", "{}"),
    # It takes a prompt as an argument only when headless, and `kimi fork` opens no terminal interface.
    resume_args=("--session", "{}"),
    login_args=("login",),
    discovery=Discovery(args=("provider", "list", "--json"), needs=("provider",), parse=_parse),
    resuming=RESUMING,
    input=INPUT,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    screens=SCREENS,
    modes=MODES,
    report_name="kimi-code",
    adjust_report=adjust_report,
)
