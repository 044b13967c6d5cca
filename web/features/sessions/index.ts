/** The sessions feature: the list of sessions that the server holds, and a session's header. */
import "./sessions.css";
import { Pencil } from "lucide-react";
import { keyById, without } from "../../core/collections";
import { type Feature, sessionCommands, sessionHeaderItems } from "../../core/registries";
import { revealNode, startRenaming } from "../../core/store";
import { SessionSettings } from "./headerItems";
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
