import type { Agent } from "../api/types";
import { isMissing } from "./catalog";

export function InstallHints({ agents, open }: { agents: Agent[]; open?: boolean }) {
  const missing = agents.filter(isMissing);
  if (missing.length === 0) return null;
  return (
    <details className="install-hints" open={open}>
      <summary>Not installed ({missing.length})</summary>
      <dl>
        {missing.map((agent) => (
          <div key={agent.id}>
            <dt>{agent.label}</dt>
            <dd>{agent.install_hint && <code>{agent.install_hint}</code>}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
