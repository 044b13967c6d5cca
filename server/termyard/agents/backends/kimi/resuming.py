"""What Kimi needs to go on with a conversation, which keeps its model and is tied to its folder."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from termyard.agents.backends.kimi.transcript import TRANSCRIPTS, find_folder
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.agents.transcripts.tail import PARSE_ERRORS, find_transcript
from termyard.model.choices import ModelChoices

DEFAULT_MODEL = re.compile(r"^Default model: (.+)$", re.MULTILINE)


def _only_folder(conversation: str, env: Mapping[str, str]) -> Path | None:
    with suppress(OSError, *PARSE_ERRORS):
        if path := find_transcript(TRANSCRIPTS, find_folder(env), conversation):
            return Path(json.loads((path.parents[2] / "state.json").read_bytes())["cwd"])
    return None


def _parse_defaults(output: str, _: DefaultsContext) -> ModelChoices:
    return ModelChoices(model=DEFAULT_MODEL.findall(output)[0])


RESUMING = ResumeSpec(
    only_folder=_only_folder,
    defaults=DefaultsQuery(kept=("model",), args=("provider", "list"), parse=_parse_defaults),
)
