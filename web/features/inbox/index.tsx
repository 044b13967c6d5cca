/** The inbox feature: the sessions that need you, and answering their requests. */
import "./inbox.css";
import "./request.css";
import { Check, Inbox } from "lucide-react";
import { commands, dynamicSessionCommands, type Feature, sessionCommands, useHasSidebar, viewBarItems } from "#core";
import { Button, keepFocus } from "#core/ui";
import { markSeen, needsYou, useSessionStore } from "../sessions/sessions";
import { answerCommands } from "./answers";
import { goToNextWaiting } from "./order";
import { hasStopped, leaveStopped } from "./StallActions";

/** Stands in for the inbox while the sidebar is hidden. */
function NeedsYouButton() {
  const count = useSessionStore(({ sessions }) => Object.values(sessions).filter(needsYou).length);
  if (useHasSidebar() || count === 0) return null;
  return (
    <Button
      data-urgent
      title="Go to the session that has waited longest (Ctrl+Shift+Space)"
      onMouseDown={keepFocus}
      onClick={goToNextWaiting}
    >
      Needs you <span className="count">{count}</span>
    </Button>
  );
}

export default {
  registers: [
    viewBarItems.item(NeedsYouButton, 20),
    dynamicSessionCommands.entries({ list: answerCommands, place: "before" }),
    sessionCommands.entries(
      {
        title: "Mark as seen",
        icon: Check,
        section: "Go",
        order: -1,
        isOffered: ({ status }) => status.unread && !status.request,
        run: ({ id }) => markSeen(id),
      },
      {
        title: "Leave it stopped",
        icon: Check,
        section: "Session",
        keywords: "dismiss",
        isOffered: hasStopped,
        run: ({ id }) => leaveStopped(id),
      },
    ),
    commands.entries({
      title: "Next that needs you",
      icon: Inbox,
      section: "Go",
      keys: "ctrl+shift+space",
      scope: "anywhere",
      run: goToNextWaiting,
    }),
  ],
} satisfies Feature;
