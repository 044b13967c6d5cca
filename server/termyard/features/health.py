"""Operations that list and dismiss the notices about the server's health."""

from termyard.core.health import Health, Notice, NoticesMessage
from termyard.core.module import Module
from termyard.core.routing import BY_ID, LastKnown
from termyard.model.base import IdRequest, Output

module = Module()


class NoticeList(Output):
    notices: list[Notice]


@module.hello("notices", replaced=NoticesMessage)
def all_notices(health: Health) -> list[Notice]:
    return health.notices


@module.operation("notice.list", route="GET /api/notices", for_agents=False, machine=LastKnown(all_notices))
async def list_notices(health: Health) -> NoticeList:
    """List what is wrong with the server itself, and what it has repaired."""
    return NoticeList(notices=health.notices)


@module.operation("notice.dismiss", route="DELETE /api/notices/{id}", for_agents=False, machine=BY_ID)
async def dismiss_notice(health: Health, request: IdRequest) -> None:
    """Dismiss a notice of something that has been repaired."""
    health.dismiss(request.id)
