"""Makes the README's picture: real Claude Code and a real shell, with only the model's replies scripted.

.venv/bin/python -m tests.agents.offline .venv/bin/python -m tests.agents.take_screenshots
"""

import subprocess
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from tests.agents.claude import prepare_claude
from tests.agents.model_server import ModelServer
from tests.agents.steps import Call, Say
from tests.support.browser import Tabs, launch_chromium
from tests.support.server import Server

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "canvas.png"
WINDOW = {"width": 1600, "height": 1086}
COLS, ROWS = 77, 24
COLUMN_WIDTH, ROW_HEIGHT = COLS * 8 + 36, ROWS * 18 + 68

FILES = {
    "cart.py": "def total(prices, discount=0):\n    return sum(prices) * (1 - discount)\n",
    "test_cart.py": (
        "import unittest\n\nfrom cart import total\n\n\nclass Cart(unittest.TestCase):\n"
        "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n\n"
        "    def test_discount(self):\n        self.assertEqual(total([10, 30], 0.25), 30)\n"
    ),
    "README.md": "# Shop\n",
}


def make_project(folder):
    folder.mkdir()
    git = ["git", "-C", folder, "-c", "user.name=Example", "-c", "user.email=example@example.com"]
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
        subprocess.run([*git, "add", name], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", f"Add {name}"], check=True)


def open_sessions(server, model, project):
    """Returns each session's id, with the text that shows that it has been drawn."""
    place = {"cwd": str(project), "cols": COLS, "rows": ROWS}

    def claude(title, prompt, state, shows, *steps):
        model.script(prompt, *steps)
        id = server.open("claude", title=title, prompt=prompt, permission_mode="manual", **place)["id"]
        server.wait_for_text(id, shows, timeout=60)
        server.wait_for_state(id, state)
        return id, shows

    read_cart = Call("Read", {"file_path": str(project / "cart.py")})
    tag = Call("Bash", {"command": "git tag v1.0.0", "description": "Tag the release"})
    answer = "`total` sums the prices and takes the discount off once. It never rounds to a cent."
    plan = Say("I'll keep amounts in whole cents, starting with `total`.", finish=threading.Event())
    sessions = [
        claude("Release", "Tag this commit as v1.0.0", "blocked", "Do you want to proceed?", tag),
        claude("Discounts", "How is a discount applied?", "done", "never rounds", read_cart, Say(answer)),
        claude("Rounding", "Make the totals exact", "working", "whole cents", read_cart, plan),
    ]
    shell = server.open_shell(**place)["id"]
    for command, shows in [("git log --oneline", "Add cart.py"), ("python3 -B -m unittest -v", "OK")]:
        server.type(shell, f"{command}\r")
        server.wait_for_text(shell, f"{shows}\n$")
    return [*sessions, (shell, "OK")]


def photograph(server, sessions):
    for index, (id, _) in enumerate(sessions):
        row, column = divmod(index, 2)
        place = {"x": column * COLUMN_WIDTH, "y": row * ROW_HEIGHT}
        server.api.patch(f"/api/canvas/nodes/{id}", json=place).raise_for_status()
    with launch_chromium() as browser:
        page = Tabs(browser).signed_in(server, viewport=WINDOW, color_scheme="dark", device_scale_factor=1.5)
        for id, shows in sessions:
            expect(page.locator(f'[data-session-id="{id}"] .xterm-rows')).to_contain_text(shows)
        expect(page.locator("body")).not_to_contain_text(server.root.name)
        expect(page.locator(".node .badge")).to_contain_text(["Blocked", "Done", "Working", "No status"])
        page.evaluate("document.fonts.ready")
        PICTURE.parent.mkdir(exist_ok=True)
        page.screenshot(path=PICTURE)


def main():
    with tempfile.TemporaryDirectory() as root, ModelServer() as model, closing(Server(Path(root))) as server:
        make_project(project := server.home / "shop")
        # With a default mode in the settings, Claude Code offers to change it after a turn.
        prepare_claude(server, model, trusted=[project])
        server.start()
        photograph(server, open_sessions(server, model, project))


if __name__ == "__main__":
    main()
