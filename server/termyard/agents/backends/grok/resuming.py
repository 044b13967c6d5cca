"""What Grok needs to go on with a conversation. It takes the folder, the model and the effort from a saved summary."""

import json
from pathlib import Path
from urllib.parse import quote

from termyard.agents.backends.grok.models import DEFAULTS
from termyard.agents.resuming import ResumeSpec
from termyard.model.choices import ModelChoices
from termyard.store.files import write_private

SUMMARY = "summary.json"


def _move_transcript(transcript: Path, cwd: Path) -> None:
    """Grok would run its commands in the old folder, even if that is gone."""
    summary = json.loads(transcript.with_name(SUMMARY).read_bytes())
    if Path(summary["info"]["cwd"]).resolve() == cwd:
        return
    group = transcript.parents[2] / quote(str(cwd), safe="")
    group.mkdir(mode=0o700, exist_ok=True)
    moved = transcript.parent.rename(group / transcript.parent.name)
    summary["info"]["cwd"] = str(cwd)
    write_private(moved / SUMMARY, json.dumps(summary, indent=2))


def _save_model(transcript: Path, choices: ModelChoices) -> None:
    """Grok would save a flag that differs from the summary as the default, in the user's config file."""
    summary = json.loads((path := transcript.with_name(SUMMARY)).read_bytes())
    summary.pop("reasoning_effort", None)
    chosen = {"current_model_id": choices.model, "reasoning_effort": choices.effort}
    write_private(path, json.dumps(summary | {key: value for key, value in chosen.items() if value}, indent=2))


RESUMING = ResumeSpec(
    move_transcript=_move_transcript, forks_elsewhere=False, save_model=_save_model, defaults=DEFAULTS
)
