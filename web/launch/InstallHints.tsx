import { useState } from "react";
import type { Agent } from "../api/types";
import { Message } from "../ui/Message";
import { isMissing, useCatalog } from "./catalog";

/** The agents that are missing, and how to install one of them at a time. */
export function InstallHints({ open }: { open?: boolean }) {
  const missing = useCatalog((catalog) => catalog.agents)?.filter(isMissing) ?? [];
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
  return hint.endsWith(".") ? <Message text={hint} /> : <code>{hint}</code>;
}
