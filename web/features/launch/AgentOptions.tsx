/** The composer's choice of agents, and of each one's model, permission mode and account. */
import { TriangleAlert } from "lucide-react";
import { useLayoutEffect } from "react";
import { type Agent, idsOf } from "#core";
import { keepFocus } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { ChoiceFields, LaunchWarnings, ModelField } from "../agents/ChoiceFields";
import { hasCapability } from "../agents/catalog";
import { savedPreferences, useAgentPicker } from "../agents/choices";
import { closeComposer } from "./launch";
import { type ComposerState, takesPrompt } from "./useComposer";

/** The server's limit for a task. */
const MAX_AGENTS = 8;

export function AgentOptions({ composer }: { composer: ComposerState }) {
  const { installed, agents, hasTasks, edit } = composer;

  /** Only agents that take a prompt can be attempts at one task. Any other takes the place of the rest. */
  function toggle(agent: Agent) {
    const others = agents.filter((each) => each !== agent);
    if (agents.includes(agent)) return others.length > 0 && edit({ agents: idsOf(others) });
    const canJoin = hasTasks && [agent, ...others].every(takesPrompt);
    edit({ agents: idsOf(canJoin ? [...others, agent] : [agent]) });
  }

  return (
    <>
      <fieldset className="agent-choices" aria-label="Agents">
        {installed.map((agent) => (
          <div key={agent.id} className="agent-choice">
            <label
              title={takesPrompt(agent) && hasTasks ? "Tick several agents, and each makes an attempt" : undefined}
            >
              <input
                type="checkbox"
                aria-label={agent.label}
                checked={agents.includes(agent)}
                disabled={agents.length >= MAX_AGENTS && takesPrompt(agent) && !agents.includes(agent)}
                onChange={() => toggle(agent)}
              />
            </label>
            {/* The keyboard has the checkbox. */}
            <button
              type="button"
              className="line"
              tabIndex={-1}
              aria-label={`Only ${agent.label}`}
              title={agent.reason ?? `Use only ${agent.label}`}
              onMouseDown={keepFocus}
              onClick={() => edit({ agents: [agent.id] })}
            >
              <AgentIcon id={agent.id} />
              <span className="truncate">{agent.label}</span>
              {agent.reason && <TriangleAlert size={13} className="agent-warning" />}
            </button>
          </div>
        ))}
      </fieldset>
      {agents.map((agent) => (
        <AgentRow key={agent.id} agent={agent} composer={composer} />
      ))}
    </>
  );
}

function AgentRow({ agent, composer: { draft, edit, pickers, agents } }: { agent: Agent; composer: ComposerState }) {
  const { id } = agent;
  const picker = useAgentPicker(agent, draft.preferences[id] ?? savedPreferences(id), (changed) =>
    edit({ preferences: { ...draft.preferences, [id]: changed } }),
  );
  useLayoutEffect(() => void pickers.set(id, picker));
  return (
    <fieldset className="agent-row pickers" aria-label={`Options of ${agent.label}`}>
      {agents.length > 1 && <AgentIcon id={id} />}
      {hasCapability(agent, "models") && <ModelField picker={picker} isBrief />}
      <ChoiceFields picker={picker} />
      <LaunchWarnings picker={picker} onSignIn={closeComposer} />
    </fieldset>
  );
}
