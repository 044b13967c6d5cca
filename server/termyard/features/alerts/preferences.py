"""What the user has chosen for all devices."""

from pydantic import Field

from termyard.core.container import Service
from termyard.features.alerts.courier import origin_of
from termyard.features.alerts.incidents import KINDS, Kind
from termyard.model.redaction import MASK
from termyard.store.database import Database, Row

ROW = "user"


class Target(Row):
    url: str = Field(repr=False)
    token: str | None = Field(repr=False)
    include_text: bool = False

    @property
    def shown_url(self) -> str:
        """Whoever knows the rest, such as an ntfy topic, can read the alerts or post there."""
        origin = origin_of(self.url)
        return self.url if self.url.removesuffix("/") == origin else f"{origin}/{MASK}"


class Chosen(Row):
    kinds: tuple[Kind, ...] = KINDS
    webhook: Target | None = None


class Preferences(Service):
    def __init__(self, database: Database) -> None:
        self._table = database.table(Chosen)
        self.chosen = Chosen()

    async def start(self) -> None:
        self.chosen = (await self._table.load()).get(ROW, self.chosen)

    async def change(self, **changes: object) -> None:
        before, self.chosen = self.chosen, self.chosen.model_copy(update=changes)
        try:
            await self._table.save(ROW, self.chosen)
        except Exception:
            self.chosen = before
            raise
