"""The operation that opens a session."""

from termyard.core.module import Call, Module
from termyard.core.routing import machine_of
from termyard.features.launch.spawn_policy import SpawnPolicy
from termyard.features.projects import Projects
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.model import OpenRequest, Session
from termyard.sessions.record import SessionRecord

module = Module()


@module.operation(
    "session.open", route="POST /api/sessions", for_agents=True, machine=machine_of("project"), status=201
)
async def open_session(
    lifecycle: SessionLifecycle, projects: Projects, policy: SpawnPolicy, call: Call, request: OpenRequest
) -> Session:
    """Start an agent or a shell in a new terminal on the canvas."""

    async def start(request: OpenRequest, opener: SessionRecord | None) -> SessionRecord:
        launch, project_for = request.as_launch(), projects.chooser(request.project)
        return await lifecycle.open(
            launch, project_for=project_for, size=request.size, title=request.title, opener=opener
        )

    return (await policy.open(call, request, start)).view()
