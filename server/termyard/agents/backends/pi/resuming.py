"""What Pi needs to go on with a conversation. It files each under its folder, which the first record names too."""

import json
import re
import shutil
from pathlib import Path

from termyard.agents.discovery import json_lines, json_objects
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES
from termyard.model.base import Json
from termyard.model.choices import ModelChoices


def _move_transcript(path: Path, cwd: Path) -> None:
    """Pi itself would offer only a fork, under another id."""
    with path.open("rb") as source:
        header = json.loads(source.readline(MAX_RECORD_BYTES))
        if Path(header["cwd"]).resolve() == cwd:
            return
        name = re.sub(r"[/\\:]", "-", str(cwd).removeprefix("/"))
        target = path.parents[1] / f"--{name}--" / path.name
        target.parent.mkdir(mode=0o700, exist_ok=True)
        draft = target.with_suffix(".draft")
        try:
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(json_lines(header | {"cwd": str(cwd)}))
                shutil.copyfileobj(source, file)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    if not target.samefile(path):  # Two folders, such as `a-b` and `a/b`, can share a name here.
        path.unlink()


def _responses(output: str) -> list[Json]:
    return [value for value in json_objects(output) if value.get("command") == "get_state"]


def _parse_defaults(output: str, _: DefaultsContext) -> ModelChoices:
    state = _responses(output)[0]["data"]
    return ModelChoices(model=f"{state['model']['provider']}/{state['model']['id']}", effort=state["thinkingLevel"])


RESUMING = ResumeSpec(
    move_transcript=_move_transcript,
    defaults=DefaultsQuery(
        kept=("model", "effort"),
        args=("--mode", "rpc", "--no-session"),  # The default model may be from one of the user's extensions.
        requests=json_lines({"type": "get_state"}),
        is_answered=lambda output: bool(_responses(output)),
        parse=_parse_defaults,
    ),
)
