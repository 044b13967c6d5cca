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
import { allSessions, inOpeningOrder, markSeen } from "../sessions/sessions";
import { answerCommands } from "./answers";
import { goToNextWaiting } from "./order";
import { SessionList } from "./SessionList";
import { hasStopped, leaveStopped } from "./StallActions";

/** Steps through all sessions, project by project, in an order that status doesn't affect. */
function step(by: 1 | -1): void {
  const { projects } = useProjectStore.getState();
  const opened = inOpeningOrder(allSessions());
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

const GO = { section: "Go", scope: "anywhere" } as const;

export default {
  registers: [
    sidebarItems.item(SessionList, 30),
    dynamicSessionCommands.entries({ list: answerCommands, place: "before" }),
    sessionCommands.entries(
      {
        title: "Mark as seen",
        icon: Check,
        section: "Session",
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
    commands.entries(
      { ...GO, title: "Next that needs you", icon: Inbox, keys: "ctrl+shift+space", run: goToNextWaiting },
      { ...GO, title: "Next session", icon: ArrowRight, keys: "ctrl+shift+.", run: () => step(1) },
      { ...GO, title: "Previous session", icon: ArrowLeft, keys: "ctrl+shift+,", run: () => step(-1) },
      // Tab belongs to the program, so this is the keyboard's way out of a terminal.
      { ...GO, title: "Leave the terminal for the session list", icon: List, keys: "ctrl+shift+e", run: leaveTerminal },
    ),
  ],
} satisfies Feature;
