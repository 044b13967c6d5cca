import { useState } from "react";
import { Problem } from "../ui/Message";
import { useAction } from "../ui/useAction";
import { AgentLabel } from "./AgentLabel";
import { isMissing, useCatalog } from "./catalog";
import { FolderField } from "./FolderField";
import { InstallHints } from "./InstallHints";
import { folderOrHome, lastFolder, launch } from "./launch";
import { PresetList } from "./PresetList";

export function EmptyState() {
  const agents = useCatalog((catalog) => catalog.agents);
  const [folder, setFolder] = useState(lastFolder);
  const { run, isPending, problem } = useAction();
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
                title={agent.reason ?? undefined}
                onClick={() => run(() => launch({ agent: agent.id, cwd: folderOrHome(folder) }))}
              >
                <AgentLabel agent={agent} size={18} />
              </button>
            ))}
        </div>
        {(isPending || !agents) && <p className="muted">{agents ? "Starting…" : "Looking for agents…"}</p>}
        <Problem text={problem} />
        <PresetList />
        <InstallHints open />
      </section>
    </div>
  );
}
