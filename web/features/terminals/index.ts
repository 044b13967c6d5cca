/** The terminals feature: a session's live terminal, and finding text in it. */
import { Search } from "lucide-react";
import { type Feature, revealNode, sessionCommands } from "#core";
import { useFindBar } from "./TerminalView";

export default {
  registers: [
    sessionCommands.entries({
      title: "Find",
      icon: Search,
      section: "Session",
      keys: "ctrl+shift+f",
      scope: "anywhere",
      run({ id }) {
        revealNode(id);
        useFindBar.setState(id);
      },
    }),
  ],
} satisfies Feature;
