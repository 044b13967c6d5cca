/** The Agents settings: every configured agent, with its state and controls. */
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { type Agent, api, shortenPath, useAction, useDraft } from "#core";
import { Button, IconButton, LoadingState, Problem, ServerParagraph } from "#core/ui";
import { useHome } from "../machines";
import { useCurrentProject } from "../projects/projects";
import { AgentForm } from "./AgentForm";
import { AgentIcon } from "./AgentIcon";
import { isMissing, refreshCatalog, useCatalog, useFreshCatalog } from "./catalog";
import { type ConfiguredAgent, changeAgent, configuredAgents, useConfig } from "./config";
import { DependantsDialog, dependantsOf, forced } from "./Dependants";
import { AgentState, MachineHint } from "./paneParts";

export function AgentsPane() {
  useFreshCatalog();
  return (
    <>
      <MachineHint />
      <AgentList />
    </>
  );
}

function AgentList() {
  const { machine } = useCurrentProject();
  const { data: config, error } = useConfig(machine);
  const agents = useCatalog((catalog) => catalog.agents);
  const home = useHome(machine);
  // The id of the agent whose form is open, or "" for a new one.
  const [{ editing }, edit] = useDraft(`agent-form.${machine}`, { editing: null as string | null });
  const setEditing = (editing: string | null) => edit({ editing });
  const addButton = useRef<HTMLButtonElement>(null);
  if (!config || !agents) return <LoadingState error={error} />;

  function closeForm() {
    flushSync(() => setEditing(null));
    addButton.current?.focus();
  }

  const edited = configuredAgents(config).find(({ id }) => id === editing);
  if (edited || editing === "") return <AgentForm config={config} agent={edited} onDone={closeForm} />;

  const rows = configuredAgents(config).map((each) => ({ each, found: agents.find(({ id }) => id === each.id) }));
  const isNotInstalled = ({ each, found }: (typeof rows)[number]) =>
    Number(Boolean(each.builtIn && found && isMissing(found)));
  return (
    <>
      <div className="pane-head spread line">
        <p className="hint">
          Changes are written to <code>{shortenPath(config.path, home)}</code>
        </p>
        <Button ref={addButton} onClick={() => setEditing("")}>
          <Plus size={14} />
          Add agent
        </Button>
      </div>
      <Problem text={config.error && `Nothing can be changed here until the file is fixed. ${config.error}`} />
      <ul className="rows boxed-list">
        {rows
          .sort((a, b) => isNotInstalled(a) - isNotInstalled(b))
          .map(({ each, found }) => (
            <AgentRow key={each.id} configured={each} agent={found} onEdit={() => setEditing(each.id)} />
          ))}
      </ul>
    </>
  );
}

interface Props {
  configured: ConfiguredAgent;
  /** What the server detected. Undefined for a disabled agent. */
  agent?: Agent;
  onEdit(): void;
}

function AgentRow({ configured: { id, label, entry, builtIn }, agent, onEdit }: Props) {
  const { run, isPending, problem } = useAction();
  const isEnabled = entry.enabled !== false;
  const [asking, setAsking] = useState<"delete" | "disable" | null>(null);
  const setEnabled = (enabled: boolean) => changeAgent(id, Boolean(builtIn), { enabled });
  const dialog = { kind: "agent", id, onClose: () => setAsking(null) } as const;

  async function toggle() {
    if (isEnabled && (await dependantsOf("agent", id)).length > 0) setAsking("disable");
    else await setEnabled(!isEnabled);
  }

  return (
    <li aria-label={label}>
      <div className="line">
        <AgentIcon id={id} />
        <div className="name">
          <h3 className="truncate">{label}</h3>
          <span className="hint truncate">{[agent?.version, !builtIn && "custom"].filter(Boolean).join(" · ")}</span>
          <AgentState agent={agent} isEnabled={isEnabled} />
        </div>
        {!builtIn && <IconButton icon={Trash2} label={`Delete agent ${label}`} onClick={() => setAsking("delete")} />}
        <IconButton icon={Pencil} label={`Edit ${label}`} onClick={onEdit} />
        <input
          type="checkbox"
          className="switch"
          aria-label={`Enable ${label}`}
          title={isEnabled ? "Disable" : "Enable"}
          checked={isEnabled}
          aria-disabled={isPending}
          onChange={() => run(toggle)}
        />
      </div>
      {agent?.executable && <p className="hint path">{agent.executable}</p>}
      {agent && isMissing(agent) ? (
        <details className="hint">
          <summary>How to install it</summary>
          <ServerParagraph text={agent.reason} />
        </details>
      ) : (
        agent?.reason && <ServerParagraph className="hint" text={agent.reason} />
      )}
      <Problem text={problem} />
      {asking === "delete" && (
        <DependantsDialog
          {...dialog}
          question={`Delete the agent “${label}”?`}
          warning="Its entry is removed from the config file. Its running sessions go on."
          consequence={`These can't be started again until you add an agent with the id “${id}”:`}
          verb="Delete agent"
          progress="Deleting…"
          onConfirm={() => api.DELETE("/api/config/agents/{id}", forced(id)).then(refreshCatalog)}
        />
      )}
      {asking === "disable" && (
        <DependantsDialog
          {...dialog}
          question={`Disable “${label}”?`}
          warning="Its running sessions go on, and nothing is deleted."
          consequence="These can't be started again until you enable it:"
          verb="Disable"
          progress="Disabling…"
          onConfirm={() => setEnabled(false)}
        />
      )}
    </li>
  );
}
