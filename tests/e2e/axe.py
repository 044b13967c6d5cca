"""Checks a page's accessibility with axe-core."""

from pathlib import Path

SOURCE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
# Terminal rows are left out, since a program chooses its own colours.
RUN = """async () => {
    await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
    return (await axe.run({exclude: [".xterm-rows"]}, {resultTypes: ["violations"]})).violations;
}"""


def assert_accessible(page):
    """Fails on any serious or critical violation, in either theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(SOURCE.read_text())  # The page's policy refuses a script tag.
    faults = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        serious = [each for each in page.evaluate(RUN) if each["impact"] in ("serious", "critical")]
        faults += [f"{theme}: {node['html']}\n{node['failureSummary']}" for each in serious for node in each["nodes"]]
    assert not faults, "\n\n".join(faults)
