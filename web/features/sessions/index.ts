/** The sessions feature: keeps the sessions current, and renames them. */
import "./sessions.css";
import { Pencil } from "lucide-react";
import { type Feature, keyById, revealNode, sessionCommands, sessionHeaderItems, startRenaming, without } from "#core";
import { SessionSettings } from "./SessionHeader";
import { useSessionStore } from "./sessions";

export default {
  registers: [
    sessionHeaderItems.item(SessionSettings, 30),
    sessionCommands.entries({
      title: "Rename",
      icon: Pencil,
      section: "Session",
      run({ id }) {
        revealNode(id);
        startRenaming(id);
      },
    }),
  ],
  onMessage: {
    hello: ({ sessions }) => useSessionStore.setState({ sessions: keyById(sessions) }),
    session: ({ session }) =>
      useSessionStore.setState(({ sessions }) => ({ sessions: { ...sessions, [session.id]: session } })),
    removed: ({ session }) => useSessionStore.setState(({ sessions }) => ({ sessions: without(sessions, session) })),
  },
} satisfies Feature;
