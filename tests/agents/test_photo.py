"""A photo that goes with a prompt, on its way to the model."""

from pathlib import Path

import pytest

from tests.agents.clis import CLIS
from tests.agents.steps import Say

PHOTO = Path(__file__).parents[2] / "static" / "icons" / "192.png"
SEEN = "It shows a terminal."


@pytest.mark.parametrize("agent", CLIS)
def test_a_photo_goes_with_its_prompt(rig, agent):
    id, prompt = rig.open(), "What is in this picture"
    rig.model.script(prompt, Say(SEEN))
    rig.wait_for_text(id, rig.cli.ready)
    if agent == "gemini":  # It doesn't ask about the files of a prompt that it has queued while it was starting.
        rig.turn(id, "Light the lamp")
        rig.server.wait_for_state(id, "done")
    upload = rig.server.api.post(f"/api/sessions/{id}/uploads", params={"name": "a.png"}, content=PHOTO.read_bytes())
    path = upload.json()["path"]

    rig.server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt, "files": [path]}).raise_for_status()

    if agent == "gemini":
        rig.wait_for_text(id, "Do you want to allow this read?")
        rig.server.wait_for_state(id, "blocked")
        rig.server.type(id, "\r")
    rig.wait_for_text(id, SEEN)
    request = next(each for each in reversed(rig.model.requests) if each.has_prompt(prompt))
    if agent in ("pi", "gemini"):  # They leave the reading to their model.
        assert path in request.text
    elif agent == "opencode":  # It sends an image only to a model that it knows to have sight.
        assert "[Image 1]" in request.text
    else:
        assert "image/png" in request.text
