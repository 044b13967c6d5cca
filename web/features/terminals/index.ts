/** The terminals feature: a session's live terminal, and finding text in it. */
import { Search } from "lucide-react";
import { type Feature, sessionCommands } from "#core";
import { openFind } from "./find";

export default {
  registers: [
    sessionCommands.entries({
      title: "Find",
      icon: Search,
      section: "Session",
      keys: "ctrl+shift+f",
      scope: "anywhere",
      run: ({ id }) => openFind(id),
    }),
  ],
} satisfies Feature;
