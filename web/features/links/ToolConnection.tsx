/** Shows whether an agent has connected to Termyard's tools. All else works without them, so it is never a warning. */
import { type LucideIcon, Plug, SquareTerminal, Unplug } from "lucide-react";
import type { Session } from "#core";
import { keepFocus } from "#core/ui";
import { showLinks } from "./links";

type State = NonNullable<Session["integration"]>["state"];

export const TOOL_CONNECTIONS: Record<State, { icon: LucideIcon; word: string; meaning: string }> = {
  connecting: {
    icon: Plug,
    word: "Tools connecting",
    meaning: "The agent has not connected to Termyard’s tools yet.",
  },
  connected: { icon: Plug, word: "Tools connected", meaning: "It can start, wait for and read other agents." },
  "cli-fallback": {
    icon: SquareTerminal,
    word: "Tools by command",
    meaning: "It calls Termyard’s tools from its shell.",
  },
  "needs-setup": { icon: Unplug, word: "No tools", meaning: "It can’t start, wait for or read other agents yet." },
};

export function ToolConnection({ session: { id, integration } }: { session: Session }) {
  if (!integration) return null;
  const { icon: Icon, word, meaning } = TOOL_CONNECTIONS[integration.state];
  return (
    <button
      type="button"
      className={`setting hint tool-connection nodrag ${integration.state === "needs-setup" ? "" : "extra"}`}
      data-connection={integration.state}
      aria-label={word}
      title={`${word}\n${meaning} ${integration.remedy ?? ""}`.trim()}
      onMouseDown={keepFocus}
      onClick={() => showLinks(id)}
    >
      <Icon size={13} />
      {integration.state === "needs-setup" && <span className="truncate">{word}</span>}
    </button>
  );
}
