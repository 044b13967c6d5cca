"""Stores the alert settings that apply to all devices."""

from pydantic import Field

from termyard.core.container import Service
from termyard.features.alerts.http_sender import origin_of
from termyard.features.alerts.incidents import KINDS, IncidentKind
from termyard.model.redaction import MASK
from termyard.store.database import Database, Row

ROW = "user"


class WebhookRow(Row):
    url: str = Field(repr=False)
    token: str | None = Field(repr=False)
    include_text: bool = False

    @property
    def shown_url(self) -> str:
        """The address with its path masked. Anyone who knows the path can read the alerts or post there."""
        origin = origin_of(self.url)
        return self.url if self.url.removesuffix("/") == origin else f"{origin}/{MASK}"


class PreferencesRow(Row):
    access_fields = ("webhook.url", "webhook.include_text")

    kinds: tuple[IncidentKind, ...] = KINDS
    webhook: WebhookRow | None = None


class Preferences(Service):
    def __init__(self, database: Database) -> None:
        self._table = database.table(PreferencesRow)
        self.saved = PreferencesRow()

    async def start(self) -> None:
        self.saved = (await self._table.load()).get(ROW, self.saved)

    async def change(self, **changes: object) -> None:
        before, self.saved = self.saved, self.saved.model_copy(update=changes)
        try:
            await self._table.save(ROW, self.saved)
        except Exception:
            self.saved = before
            raise
