"""The demo project in the README's screenshots: real Claude Code, Codex and git, with only the model scripted."""

import subprocess
import threading
from pathlib import Path

from tests.agents.claude_setup import prepare_claude
from tests.agents.clis import codex
from tests.agents.install import write
from tests.agents.model_steps import Call, Say
from tests.support.tasks import add_task

COLS, ROWS = 73, 18
WIDTH, HEIGHT = COLS * 8 + 24, ROWS * 18 + 54
GAP, GROUP_HEADER = 24, 64
TITLES = {"totals exact": "Exact totals", "coupon codes": "Coupon codes", "receipts": "Receipts", "landing": "Headline"}

CART = '''"""What a basket costs."""


def total(prices, discount=0):
    return sum(prices) * (1 - discount)
'''
EXACT_CART = '''"""What a basket costs."""

from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def total(prices, discount=0):
    share = 1 - Decimal(str(discount))
    exact = sum(map(Decimal, prices)) * share
    return exact.quantize(CENT, ROUND_HALF_UP)
'''
TESTS = """import unittest

from cart import total


class Cart(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_discount(self):
        self.assertEqual(total([10, 30], 0.25), 30)
"""
PLAN = "# Today\n\n- [x] Exact totals\n- [ ] Coupons\n- [ ] Receipts by mail\n- [ ] Tag **v1.0.0**"
QUESTION = {
    "question": "Which format should receipts have?",
    "header": "Format",
    "multiSelect": False,
    "options": [{"label": "PDF", "description": "As an attachment"}, {"label": "HTML", "description": "In the mail"}],
}


class DemoProject:
    """Create it before the server starts."""

    def __init__(self, server, model):
        self.server, self.model = server, model
        model.titles = TITLES
        self.shop, self.site = server.home / "shop", server.home / "website"
        _commit(self.shop, {"README.md": "# Shop\n", "cart.py": CART, "test_cart.py": TESTS})
        _commit(self.site, {"index.html": "<h1>Shop</h1>\n"})
        prepare_claude(server, model, trusted=[self.shop, self.site])
        codex.prepare(server, model)
        config = server.home / ".codex" / "config.toml"
        settings = "\n".join(line for line in config.read_text().splitlines() if "mcp_servers" not in line)
        write(config, settings.replace(str(server.root / "project"), str(self.shop)))

    def populate(self):
        """Starts the tasks and sessions, and returns the ids of the main ones by name."""
        self.project = self._post("/api/projects", folder=str(self.shop))["id"]
        self._post("/api/projects", folder=str(self.site))
        cart = {"file_path": "cart.py"}
        edit = Call("Read", cart), Call("Write", cart | {"content": EXACT_CART}), Say("Totals now round to a cent.")
        tag = Call("Bash", {"command": "git tag v1.0.0", "description": "Tag the release"})
        coupons = [Say("A coupon is a second discount, so I'll start at `total`.", finish=threading.Event())]
        ask = Call("AskUserQuestion", {"questions": [QUESTION]})
        busy = Say("I'll rewrite the headline first.", finish=threading.Event())
        explain = Call("Write", {"file_path": "CART.md", "content": "# The cart\n"}), Say("It is in `CART.md`.")

        self._land(*self._task("Explain the cart", "explain-cart", "done", explain))
        (totals,) = self._task("Make the totals exact", "exact-totals", "done", edit)
        self.server.api.post(f"/api/sessions/{totals}/seen").raise_for_status()
        claude, codex = self._task("Add coupon codes", "coupons", "working", coupons, ("claude", "codex"))
        release = self._session("Release", "Tag this commit as v1.0.0", "blocked", [tag])
        (receipts,) = self._task("Send receipts by mail", "receipts", "waiting", [ask])
        self._task("Freshen the landing page", "headline", "working", [busy], cwd=self.site)
        add_task(self.server, self.site, "Translate the pages into French", start="draft")
        plan = self._post("/api/canvas/nodes", kind="note", project=self.project, text=PLAN)["id"]
        tests = self._run_tests(totals)
        self._lay_out([(totals, tests), (claude, codex), (receipts, release, plan)])
        return {"totals": totals, "tests": tests, "claude": claude, "codex": codex}

    def _post(self, route, **body):
        return self.server.api.post(route, json=body).raise_for_status().json()

    def _task(self, prompt, branch, state, steps, agents=("claude",), cwd=None):
        self.model.script(prompt, *steps)
        choices = {"claude": {"permission_mode": "accept_edits"}, "codex": {"model": "gpt-6.3-astra"}}
        chosen = [{"agent": each} | choices[each] for each in agents]
        task = add_task(self.server, cwd or self.shop, prompt, chosen, branch=branch)
        return [self._wait_for(attempt["session"], prompt, state) for attempt in task["attempts"]]

    def _session(self, title, prompt, state, steps):
        self.model.script(prompt, *steps)
        launch = {"title": title, "prompt": prompt, "permission_mode": "manual", "cols": COLS, "rows": ROWS}
        return self._wait_for(self.server.open("claude", cwd=str(self.shop), **launch)["id"], prompt, state)

    def _wait_for(self, id, prompt, state):
        self.server.wait_for_text(id, prompt, timeout=60)
        self.server.wait_for_state(id, state)
        return id

    def _land(self, id):
        _commit(Path(self.server.session(id)["cwd"]), {})
        subprocess.run(["git", "-C", self.shop, "merge", "--quiet", "explain-cart"], check=True)
        self.server.api.post("/api/canvas/close", json={"ids": [id]}).raise_for_status()

    def _lay_out(self, rows):
        """Puts nodes into rows, and each task's group around its sessions."""
        boxes = {
            id: {"x": x * (WIDTH + 2 * GAP), "y": y * (HEIGHT + 2 * GAP + GROUP_HEADER)}
            for y, row in enumerate(rows)
            for x, id in enumerate(row)
        }
        for task in self.server.api.get("/api/tasks").json()["tasks"]:
            if sessions := [id for attempt in task["attempts"] for id in attempt["sessions"] if id in boxes]:
                for id in sessions:
                    self._post(f"/api/sessions/{id}/resize", cols=COLS, rows=ROWS)
                first, width = boxes[sessions[0]], len(sessions) * (WIDTH + 2 * GAP) - GAP // 2
                size = {"width": width, "height": HEIGHT + GROUP_HEADER + GAP}
                boxes[task["group"]] = {"x": first["x"] - 18, "y": first["y"] - GROUP_HEADER} | size
        patches = [{"id": id} | box for id, box in boxes.items()]
        self.server.api.patch("/api/canvas/nodes", json={"nodes": patches}).raise_for_status()

    def _run_tests(self, beside):
        id = self.server.open_shell(cwd=self.server.session(beside)["cwd"], title="Tests", cols=COLS, rows=ROWS)["id"]
        self.server.type(id, "python3 -B -m unittest\r")
        self.server.wait_for_text(id, "OK\n$")
        return id


def _commit(folder, files):
    git = ["git", "-C", folder, "-c", "user.name=Example", "-c", "user.email=example@example.com"]
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for command in (["init", "--quiet", "--initial-branch=main"], ["add", "."], ["commit", "--quiet", "-m", "Begin"]):
        subprocess.run([*git, *command], check=True)
