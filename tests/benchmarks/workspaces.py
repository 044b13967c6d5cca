"""Measures how long it takes to go from one workspace to the next."""

from contextlib import closing
from statistics import median, quantiles

from playwright.sync_api import expect

from tests.benchmarks.stream import coloured_log
from tests.support.browser import Tabs, launch_chromium
from tests.support.fakes import install_script
from tests.support.git import Repository
from tests.support.tasks import add_task

TASKS, FILES, ROUNDS = 5, 10, 6
SCROLLBACK_LINES = 1000
# From the click to the first frame after each part has its content. `timeStamp` is when the browser got the click.
WATCH = """([name, turn]) => {
  const has = (selector, text) =>
    [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(text));
  const parts = {
    agent: () => has(".xterm-rows", `agent of ${name} ${turn}`) && document.activeElement.matches(".xterm textarea"),
    all: () => parts.agent() && has(".xterm-rows", `shell of ${name}`) && has(".cm-content", `edit of ${name}`),
  };
  window.times = null;
  addEventListener("click", ({ timeStamp }) => {
    const times = {};
    function check() {
      const ready = Object.keys(parts).filter((part) => !(part in times) && parts[part]());
      setTimeout(() => {
        for (const part of ready) times[part] ??= performance.now() - timeStamp;
        if ("all" in times) window.times = times;
      });
      if (!("all" in times)) requestAnimationFrame(check);
    }
    requestAnimationFrame(check);
  }, { once: true, capture: true });
}"""


def source(edit=""):
    return "".join(f'value_{n} = read("{edit if n % 20 == 5 else n}")  # a remark\n' for n in range(100))


def add_workspace(server, repository, name):
    (attempt,) = add_task(server, repository.path, name, agents=["claude"])["attempts"]
    Repository(attempt["folder"]).write({f"file_{n}.py": source(f"edit of {name}") for n in range(FILES)})
    shell = server.open_shell(cwd=attempt["folder"])["id"]
    server.type(shell, f"echo shell of {name}\r")
    server.wait_for_text(attempt["session"], f"agent of {name}")
    return attempt["session"]


def measure_workspaces(server):
    (server.home / "history").write_bytes(b"".join(coloured_log().splitlines(keepends=True)[:SCROLLBACK_LINES]))
    script = 'turn=0; while cat ~/history; echo "agent of ${PWD##*/} $turn"; read turn; do :; done\n'
    install_script(server, "claude", script)
    repository = Repository.create(server.home / "shop", {f"file_{n}.py": source() for n in range(FILES)})
    names = [f"task{number}" for number in range(TASKS)]
    agents = {name: add_workspace(server, repository, name) for name in names}

    with launch_chromium() as browser, closing(Tabs(browser)) as tabs:
        page = tabs.signed_in(server)

        def switch_to(name, turn=0):
            if turn:
                server.type(agents[name], f"{turn}\r")
                server.wait_for_text(agents[name], f"agent of {name} {turn}")
                page.wait_for_timeout(500)
            expect(row := page.locator(".list-row").get_by_role("button", name=name)).to_be_visible()
            page.evaluate(WATCH, [name, turn])
            row.click()
            page.wait_for_timeout(1000)  # Polling meanwhile would take a core from the page.
            return page.wait_for_function("() => window.times").json_value()

        switch_to(names[0])  # This one loads the workspace's code.
        visits = {"First visit": [switch_to(name) for name in names[1:]]}
        visits["Later visits"] = [switch_to(name) for name in names * ROUNDS]
        visits["After 1,000 more lines"] = [switch_to(name, turn + 1) for turn in range(ROUNDS) for name in names]
        assert tabs.errors == []

    print("\n| Switching workspaces, ms | The agent takes keys | p90 | The shell and the diff show too | p90 |")
    print("|---|---|---|---|---|")
    for label, times in visits.items():
        columns = ([each[part] for each in times] for part in ("agent", "all"))
        figures = (f"{median(each):.0f} | {quantiles(each, n=10, method='inclusive')[-1]:.0f}" for each in columns)
        print(f"| {label} | {' | '.join(figures)} |")
