"""A photo that is attached to a prompt reaches the model, with each real CLI."""

from pathlib import Path

import pytest

from tests.agents.clis import CLIS
from tests.agents.model_steps import Say

PHOTO = Path(__file__).parents[2] / "static" / "icons" / "192.png"
SEEN = "It shows a terminal."


@pytest.mark.parametrize("agent", CLIS)
def test_a_photo_goes_with_its_prompt(harness, agent):
    id, prompt = harness.open(), "What is in this picture"
    harness.model.script(prompt, Say(SEEN))
    harness.wait_for_text(id, harness.cli.ready)
    if agent == "gemini":  # It doesn't ask about the files of a prompt that it has queued while it was starting.
        harness.turn(id, "Light the lamp")
        harness.server.wait_for_state(id, "done")
    upload = harness.server.api.post(
        f"/api/sessions/{id}/uploads", params={"name": "a.png"}, content=PHOTO.read_bytes()
    )
    path = upload.json()["path"]

    harness.server.api.post(f"/api/sessions/{id}/prompt", json={"text": prompt, "files": [path]}).raise_for_status()

    if agent == "gemini":
        harness.wait_for_text(id, "Do you want to allow this read?")
        harness.server.wait_for_state(id, "blocked")
        harness.server.type(id, "\r")
    harness.wait_for_text(id, SEEN)
    request = next(each for each in reversed(harness.model.requests) if each.has_prompt(prompt))
    if agent in ("pi", "gemini", "kimi"):  # They pass only the path, for the model to read.
        assert path in request.text
    elif agent == "opencode":  # It sends an image only to a model that it knows to support images.
        assert "[Image 1]" in request.text
    else:
        assert "image/png" in request.text


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_a_photo_goes_with_a_first_prompt(harness):
    upload = harness.server.api.post("/api/uploads", params={"name": "a.png"}, content=PHOTO.read_bytes())
    assert "image/png" in harness.first_turn("What is in this first picture", files=[upload.json()["path"]]).text
