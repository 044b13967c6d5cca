/** The quick way to start a session in an empty project, and hints on installing agents. */
import { useState } from "react";
import { type Agent, useAction, useDraft, useHasModule } from "#core";
import { Button, Problem, ServerText } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { AgentProblem } from "../agents/ChoiceFields";
import { isMissing, useAgentsIn } from "../agents/catalog";
import { FolderField } from "../machines/FolderField";
import { OnMachine, useCurrentProject } from "../projects/projects";
import { TASKS_MODULE } from "../tasks/tasks";
import { defaultFolder, folderOrHome, launch, openComposer, rememberLaunch } from "./launch";
import { PresetList } from "./presets";

export function EmptyState() {
  const project = useCurrentProject();
  const [{ folder }, edit, discard] = useDraft(`start.${project.id}`, { folder: defaultFolder(project) });
  const agents = useAgentsIn(folderOrHome(folder));
  const installed = agents?.filter((agent) => !isMissing(agent));
  const { run, isPending, problem } = useAction();
  const hasTasks = useHasModule(TASKS_MODULE);

  async function start({ id }: Agent) {
    await launch({ agent: id, cwd: folderOrHome(folder) });
    rememberLaunch(project, id, folderOrHome(folder));
    discard();
  }

  return (
    <div className="empty-state">
      <section className="stack">
        <header>
          <h1>
            Start a session
            <OnMachine />
          </h1>
          <p className="muted">It runs in a real terminal on the server, and keeps running when you close this tab.</p>
        </header>
        <FolderField machine={project.machine} value={folder} onChange={(folder) => edit({ folder })} />
        <div className="agent-buttons">
          {installed?.map((agent) => (
            <Button key={agent.id} disabled={isPending} onClick={() => run(() => start(agent))}>
              <AgentIcon id={agent.id} size={18} />
              <span className="truncate">{agent.label}</span>
            </Button>
          ))}
        </div>
        {(isPending || !agents) && <p className="muted">{agents ? "Starting…" : "Looking for agents…"}</p>}
        <Problem text={problem} />
        {installed?.map((agent) => (
          <AgentProblem key={agent.id} agent={agent} />
        ))}
        {hasTasks && (
          <p className="spread muted">
            Or give agents a task, each in its own git worktree.
            <Button onClick={() => openComposer({ inWorktree: true })}>New task…</Button>
          </p>
        )}
        <PresetList />
        <InstallHints agents={agents} open />
      </section>
    </div>
  );
}

/** Lists the agents that are missing, and shows how to install the chosen one. */
export function InstallHints({ agents, open }: { agents?: Agent[] | null; open?: boolean }) {
  const missing = agents?.filter(isMissing) ?? [];
  const [wanted, setWanted] = useState<string>();
  const shown = missing.find(({ id }) => id === wanted) ?? missing[0];
  if (!shown) return null;
  return (
    <details className="install-hints" open={open}>
      <summary>Not installed ({missing.length})</summary>
      <div className="names">
        {missing.map((agent) => (
          <button
            key={agent.id}
            type="button"
            aria-label={`How to install ${agent.label}`}
            aria-pressed={agent === shown}
            onClick={() => setWanted(agent.id)}
          >
            {agent.label}
          </button>
        ))}
      </div>
      <p aria-live="polite">
        <InstallHint agent={shown} />
      </p>
    </details>
  );
}

/** A hint is a sentence, or a bare command. */
function InstallHint({ agent: { install_hint: hint } }: { agent: Agent }) {
  return hint.endsWith(".") ? <ServerText text={hint} /> : <code>{hint}</code>;
}
