import { useState } from "react";
import { Problem } from "../ui/Message";
import { AgentIcon } from "./AgentIcon";
import { isMissing, useCatalog } from "./catalog";
import { FolderField } from "./FolderField";
import { InstallHints } from "./InstallHints";
import { lastFolder, useLaunch } from "./launch";

export function EmptyState() {
  const agents = useCatalog((catalog) => catalog.agents);
  const [folder, setFolder] = useState(lastFolder);
  const { launch, isPending, problem } = useLaunch();
  return (
    <div className="empty-state">
      <section>
        <header>
          <h1>Start a session</h1>
          <p className="muted">It runs in a real terminal on the server, and keeps running when you close this tab.</p>
        </header>
        <FolderField value={folder} onChange={setFolder} />
        <div className="agent-buttons">
          {agents
            ?.filter((agent) => !isMissing(agent))
            .map((agent) => (
              <button
                key={agent.id}
                type="button"
                className="button"
                disabled={isPending}
                onClick={() => launch(agent.id, folder)}
              >
                <AgentIcon id={agent.id} size={18} />
                {agent.label}
              </button>
            ))}
        </div>
        {(isPending || !agents) && <p className="muted">{agents ? "Starting…" : "Looking for agents…"}</p>}
        <Problem text={problem} />
        <InstallHints agents={agents ?? []} open />
      </section>
    </div>
  );
}
