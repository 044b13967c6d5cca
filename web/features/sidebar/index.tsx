/** The sidebar feature: the list of projects, tasks and sessions, stepping through it, and hiding it. */
import "./sidebar.css";
import { ArrowLeft, ArrowRight, List, PanelLeftClose, PanelLeftOpen } from "lucide-react";
import {
  commands,
  type Feature,
  goToNode,
  showSidebar,
  sidebarHeaderItems,
  sidebarItems,
  useFocus,
  useHasSidebar,
  viewBarItems,
} from "#core";
import { IconButton, isPhone, keepFocus, useIsPhone } from "#core/ui";
import { currentProject, useProjectStore } from "../projects/projects";
import { entriesOf, SessionList } from "./SessionList";

/** Steps through all sessions, in the order of the list. */
function step(by: 1 | -1): void {
  const entries = useProjectStore.getState().projects.flatMap(({ id }) => entriesOf(id));
  const all = entries.flatMap(({ session, others }) => (session ? [session, ...others] : others));
  const here = all.findIndex(({ id }) => id === useFocus.getState().active);
  const first = all.find(({ project }) => project === currentProject().id) ?? all[0];
  const next = here < 0 ? first : all.at((here + by) % all.length);
  if (next) goToNode(next.id);
}

function leaveTerminal(): void {
  showSidebar();
  const find = (selector: string) => document.querySelector<HTMLElement>(selector);
  (find('.session-row[aria-current="true"] .open') ?? find(".session-row .open") ?? find(".layout button"))?.focus();
}

const toggle = () => showSidebar(!useHasSidebar.getState());

function SidebarButton({ isToShow }: { isToShow: boolean }) {
  const label = isToShow ? "Show the sidebar" : "Hide the sidebar";
  return (
    <IconButton
      icon={isToShow ? PanelLeftOpen : PanelLeftClose}
      label={label}
      title={`${label} (Ctrl+Shift+H)`}
      onMouseDown={keepFocus}
      onClick={toggle}
    />
  );
}

const GO = { section: "Go", scope: "anywhere" } as const;

export default {
  registers: [
    sidebarItems.item(SessionList, 30),
    sidebarHeaderItems.item(() => !useIsPhone() && <SidebarButton isToShow={false} />, 10),
    viewBarItems.item(() => !useHasSidebar() && <SidebarButton isToShow />, 10),
    commands.entries(
      { ...GO, title: "Next session", icon: ArrowRight, keys: "ctrl+shift+.", run: () => step(1) },
      { ...GO, title: "Previous session", icon: ArrowLeft, keys: "ctrl+shift+,", run: () => step(-1) },
      // Tab belongs to the program, so this is the keyboard's way out of a terminal.
      { ...GO, title: "Leave the terminal for the session list", icon: List, keys: "ctrl+shift+e", run: leaveTerminal },
      {
        ...GO,
        title: "Hide or show the sidebar",
        icon: PanelLeftClose,
        keys: "ctrl+shift+h",
        isOffered: () => !isPhone(),
        run: toggle,
      },
    ),
  ],
} satisfies Feature;
