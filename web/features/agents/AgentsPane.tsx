/** The Agents settings: every configured agent, with its state and controls. */
import { Pencil, Plus } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { type Agent, shortenPath, useAction } from "#core";
import { Button, DeleteButton, IconButton, LoadingState, Problem, ServerParagraph } from "#core/ui";
import { useHome } from "../machines";
import { useCurrentProject } from "../projects/projects";
import { AgentForm } from "./AgentForm";
import { AgentIcon } from "./AgentIcon";
import { isMissing, useCatalog, useFreshCatalog } from "./catalog";
import { type ConfiguredAgent, changeAgent, configuredAgents, removeAgent, useConfig } from "./config";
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
  const [editing, setEditing] = useState<ConfiguredAgent | "new" | null>(null);
  const addButton = useRef<HTMLButtonElement>(null);
  if (!config || !agents) return <LoadingState error={error} />;

  function closeForm() {
    flushSync(() => setEditing(null));
    addButton.current?.focus();
  }

  if (editing) return <AgentForm config={config} agent={editing === "new" ? undefined : editing} onDone={closeForm} />;

  const rows = configuredAgents(config).map((each) => ({ each, found: agents.find(({ id }) => id === each.id) }));
  const isNotInstalled = ({ each, found }: (typeof rows)[number]) =>
    Number(Boolean(each.builtIn && found && isMissing(found)));
  return (
    <>
      <div className="pane-head spread line">
        <p className="hint">
          Changes are written to <code>{shortenPath(config.path, home)}</code>
        </p>
        <Button ref={addButton} onClick={() => setEditing("new")}>
          <Plus size={14} />
          Add agent
        </Button>
      </div>
      <Problem text={config.error && `Nothing can be changed here until the file is fixed. ${config.error}`} />
      <ul className="rows boxed-list">
        {rows
          .sort((a, b) => isNotInstalled(a) - isNotInstalled(b))
          .map(({ each, found }) => (
            <AgentRow key={each.id} configured={each} agent={found} onEdit={() => setEditing(each)} />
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
  const { run, problem } = useAction();
  const isEnabled = entry.enabled !== false;
  const toggle = () => changeAgent(id, Boolean(builtIn), { enabled: !isEnabled });

  return (
    <li aria-label={label}>
      <div className="line">
        <AgentIcon id={id} />
        <div className="name">
          <h3 className="truncate">{label}</h3>
          <span className="hint truncate">{[agent?.version, !builtIn && "custom"].filter(Boolean).join(" · ")}</span>
          <AgentState agent={agent} isEnabled={isEnabled} />
        </div>
        {!builtIn && (
          <DeleteButton
            kind="agent"
            name={label}
            warning="Its entry is removed from the config file. Its sessions go on running, but can't be restarted."
            onDelete={() => removeAgent(id)}
          />
        )}
        <IconButton icon={Pencil} label={`Edit ${label}`} onClick={onEdit} />
        <input
          type="checkbox"
          className="switch"
          aria-label={`Enable ${label}`}
          title={isEnabled ? "Disable" : "Enable"}
          checked={isEnabled}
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
    </li>
  );
}
