/** The terminals feature: a session's live terminal, and finding text in it. */
import { Search } from "lucide-react";
import { type Feature, pageOverlays, sessionCommands } from "#core";
import { openFind } from "./find";
import { HeldLines } from "./HeldLines";

export default {
  registers: [
    pageOverlays.item(HeldLines),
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
