import { Pencil } from "lucide-react";
import type { Agent } from "../api/types";
import { AgentIcon } from "../launch/AgentIcon";
import { isMissing } from "../launch/catalog";
import { DeleteButton } from "../ui/DeleteButton";
import { IconButton } from "../ui/IconButton";
import { Message, Problem } from "../ui/Message";
import { useAction } from "../ui/useAction";
import { AgentState } from "./AgentState";
import { type Configured, changeAgent, removeAgent } from "./config";

interface Props {
  configured: Configured;
  /** What the server has found of it. A disabled one is not looked for. */
  agent?: Agent;
  onEdit(): void;
}

export function AgentRow({ configured: { id, label, entry, builtIn }, agent, onEdit }: Props) {
  const { run, problem } = useAction();
  const isEnabled = entry.enabled !== false;
  const toggle = () => changeAgent(id, Boolean(builtIn), { enabled: !isEnabled });
  const reason = agent?.reason && <Message text={agent.reason} />;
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
          <p>{reason}</p>
        </details>
      ) : (
        reason && <p className="hint">{reason}</p>
      )}
      <Problem text={problem} />
    </li>
  );
}
