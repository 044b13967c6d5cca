/** The inbox feature: the list of sessions, those that need you first, and answering their requests. */
import "./list.css";
import "./request.css";
import { ArrowLeft, ArrowRight, Check, Inbox, List } from "lucide-react";
import {
  commands,
  dynamicSessionCommands,
  type Feature,
  goToNode,
  sessionCommands,
  sidebarItems,
  useFocus,
} from "#core";
import { currentProject, useProjectStore } from "../projects/projects";
import { inOpeningOrder, markSeen, useSessionStore } from "../sessions/sessions";
import { answerCommands } from "./answers";
import { goToNextWaiting } from "./order";
import { SessionList } from "./SessionList";

/** Steps through all sessions, project by project, in an order that status doesn't affect. */
function step(by: 1 | -1): void {
  const { sessions } = useSessionStore.getState();
  const { projects } = useProjectStore.getState();
  const opened = inOpeningOrder(Object.values(sessions));
  const all = projects.flatMap(({ id }) => opened.filter(({ project }) => project === id));
  const here = all.findIndex(({ id }) => id === useFocus.getState().active);
  const first = all.find(({ project }) => project === currentProject().id) ?? all[0];
  const next = here < 0 ? first : all.at((here + by) % all.length);
  if (next) goToNode(next.id);
}

function leaveTerminal(): void {
  const find = (selector: string) => document.querySelector<HTMLElement>(selector);
  (find('.session-row[aria-current="true"] .open') ?? find(".session-row .open") ?? find(".layout button"))?.focus();
}

export default {
  registers: [
    sidebarItems.item(SessionList, 30),
    dynamicSessionCommands.entries({ list: answerCommands, place: "before" }),
    sessionCommands.entries({
      title: "Mark as seen",
      icon: Check,
      section: "Session",
      isOffered: ({ status }) => status.unread && !status.request,
      run: ({ id }) => markSeen(id),
    }),
    commands.entries(
      {
        title: "Next that needs you",
        icon: Inbox,
        section: "Go",
        keys: "ctrl+shift+space",
        scope: "anywhere",
        run: goToNextWaiting,
      },
      {
        title: "Next session",
        icon: ArrowRight,
        section: "Go",
        keys: "ctrl+shift+.",
        scope: "anywhere",
        run: () => step(1),
      },
      {
        title: "Previous session",
        icon: ArrowLeft,
        section: "Go",
        keys: "ctrl+shift+,",
        scope: "anywhere",
        run: () => step(-1),
      },
      {
        // Tab belongs to the program, so this is the keyboard's way out of a terminal.
        title: "Leave the terminal for the session list",
        icon: List,
        section: "Go",
        keys: "ctrl+shift+e",
        scope: "anywhere",
        run: leaveTerminal,
      },
    ),
  ],
} satisfies Feature;
