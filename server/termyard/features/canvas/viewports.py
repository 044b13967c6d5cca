"""Which part of which canvas each tab shows, so that a new node can land where the user is looking."""

from termyard.core.events import on
from termyard.core.tabs import Tab, TabClosed
from termyard.features.canvas.geometry import Box

# While nobody is looking, nodes fill rows as wide as three terminals.
DEFAULT_VIEWPORT = Box(0, 0, 2600, 1e6)


class Viewports:
    def __init__(self) -> None:
        self._by_tab: dict[Tab, tuple[str, Box]] = {}

    def set(self, tab: Tab, project: str, viewport: Box) -> None:
        self._by_tab.pop(tab, None)
        self._by_tab[tab] = project, viewport

    def of(self, project: str) -> Box:
        """Return the project's viewport that moved last."""
        return next((box for shown, box in reversed(self._by_tab.values()) if shown == project), DEFAULT_VIEWPORT)

    @on(TabClosed)
    def forget_tab(self, event: TabClosed) -> None:
        self._by_tab.pop(event.tab, None)
