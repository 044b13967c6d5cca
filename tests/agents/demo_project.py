"""The demo project in the README's screenshots: real Claude Code, Codex and git, with only the model scripted."""

import subprocess
import threading

from tests.agents.claude_setup import prepare_claude
from tests.agents.clis import codex
from tests.agents.install import write
from tests.agents.model_steps import Call, Fail, Say

COLS, ROWS = 77, 22
COLUMN_WIDTH, ROW_HEIGHT = COLS * 8 + 56, ROWS * 18 + 88
BRANCHES = ("exact-totals", "coupons", "receipts", "tax")
GROUPS = {"Checkout": ("rounding", "diff", "coupons", "tax"), "Version 1.0": ("release", "receipts", "tests", "plan")}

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
        self.shop, self.site = server.home / "shop", server.home / "website"
        self.worktrees = server.home / "worktrees" / "shop"
        _commit(self.shop, {"README.md": "# Shop\n", "cart.py": CART, "test_cart.py": TESTS})
        _commit(self.site, {"index.html": "<h1>Shop</h1>\n"})
        prepare_claude(server, model, trusted=[self.shop, self.site, *(self.worktrees / each for each in BRANCHES)])
        codex.prepare(server, model)
        config = server.home / ".codex" / "config.toml"
        settings = "\n".join(line for line in config.read_text().splitlines() if "mcp_servers" not in line)
        write(config, settings.replace(str(server.root / "project"), str(self.shop)))

    def populate(self):
        """Starts the sessions, and returns the nodes of the project `shop` by name."""
        self.project = self._post("/api/projects", folder=str(self.shop))["id"]
        self._post("/api/projects", folder=str(self.site))
        cart = {"file_path": str(self.worktrees / "exact-totals" / "cart.py")}
        edit = Call("Read", cart), Call("Write", cart | {"content": EXACT_CART}), Say("Totals now round to a cent.")
        tag = Call("Bash", {"command": "git tag v1.0.0", "description": "Tag the release"})
        coupons = Say("A coupon is a second discount, so I'll start at `total`.", finish=threading.Event())
        ask = Call("AskUserQuestion", {"questions": [QUESTION]})
        busy = Say("I'll rewrite the headline first.", finish=threading.Event())
        nodes = {
            "rounding": self._agent("Rounding", "Make the totals exact", "done", edit, "exact-totals", "accept_edits"),
            "release": self._agent("Release", "Tag this commit as v1.0.0", "blocked", [tag]),
            "coupons": self._agent("Coupons", "Add coupon codes", "working", [coupons], "coupons", agent="codex"),
            "receipts": self._agent("Receipts", "Send receipts by mail", "waiting", [ask], "receipts"),
            "tax": self._agent("Sales tax", "Add sales tax", "error", [Fail(400, "The request was refused")], "tax"),
            "plan": self._post("/api/canvas/nodes", kind="note", project=self.project, text=PLAN)["id"],
            "tests": self._shell(),
        }
        self._agent("Landing page", "Freshen the landing page", "working", [busy], cwd=self.site)
        nodes["diff"] = self._post("/api/diffs", session=nodes["rounding"])["id"]
        self._lay_out(nodes, [("rounding", "diff"), ("release", "coupons"), (), ("tax", "receipts", "tests", "plan")])
        return nodes

    def sort_into_groups(self, nodes):
        self._lay_out(nodes, GROUPS.values(), ROW_HEIGHT + 220)
        for title, names in reversed(GROUPS.items()):
            around = [nodes[name] for name in names]
            self._post("/api/canvas/nodes", kind="group", project=self.project, title=title, around=around)

    def _post(self, route, **body):
        return self.server.api.post(route, json=body).raise_for_status().json()

    def _agent(self, title, prompt, state, steps, branch=None, mode="manual", agent="claude", cwd=None):
        self.model.script(prompt, *steps)
        launch = {"agent": agent, "title": title, "prompt": prompt, "permission_mode": mode, "cols": COLS, "rows": ROWS}
        launch |= {"cwd": str(cwd or self.shop)} | ({"model": "gpt-6.3-astra"} if agent == "codex" else {})
        where = {"route": "/api/worktrees", "worktree": {"branch": branch}} if branch else {"route": "/api/sessions"}
        id = self._post(**where, **launch)["id"]
        self.server.wait_for_text(id, prompt, timeout=60)
        self.server.wait_for_state(id, state)
        return id

    def _shell(self):
        id = self.server.open_shell(cwd=str(self.shop), title="Tests", cols=COLS, rows=ROWS)["id"]
        self.server.type(id, "python3 -B -m unittest -v\r")
        self.server.wait_for_text(id, "OK\n$")
        return id

    def _lay_out(self, nodes, rows, row_height=ROW_HEIGHT):
        size = {"width": COLUMN_WIDTH - 32, "height": ROW_HEIGHT - 40}
        patches = [
            {"id": nodes[name], "x": x * COLUMN_WIDTH, "y": y * row_height} | (size if name in ("diff", "plan") else {})
            for y, row in enumerate(rows)
            for x, name in enumerate(row)
        ]
        self.server.api.patch("/api/canvas/nodes", json={"nodes": patches}).raise_for_status()


def _commit(folder, files):
    git = ["git", "-C", folder, "-c", "user.name=Example", "-c", "user.email=example@example.com"]
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for command in (["init", "--quiet", "--initial-branch=main"], ["add", "."], ["commit", "--quiet", "-m", "Begin"]):
        subprocess.run([*git, *command], check=True)
