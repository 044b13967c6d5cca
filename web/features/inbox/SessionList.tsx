/** The sidebar's list: the sessions that need you, then each project with its other sessions. */
import { type PointerEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import { checkForMoves, keepFocus, useIsPhone, watchForMoves } from "#core/ui";
import { LOCAL, useMachineStore } from "../machines";
import { MachineRow } from "../machines/MachineStatus";
import { addProject, ProjectRow, ProjectsHeading } from "../projects";
import { projectLabel, useProjectStore } from "../projects/projects";
import { needsYou, useSessionStore } from "../sessions/sessions";
import { goToNextWaiting, INBOX, MACHINE, orderEntries, PROJECTS } from "./order";
import { SessionRow } from "./SessionRow";

export function SessionList() {
  const isPhone = useIsPhone();
  const byId = useSessionStore(({ sessions }) => sessions);
  const { projects } = useProjectStore();
  const { machines } = useMachineStore();
  const { pinned, handlers } = usePinnedRows();
  const sessions = Object.values(byId);
  const urgent = sessions.filter(needsYou);
  const projectsOn = (machine: string) => projects.filter((each) => each.machine === machine).map(({ id }) => id);
  const headings = [...projectsOn(LOCAL), ...machines.flatMap(({ id }) => [MACHINE + id, ...projectsOn(id)])];
  const entries = orderEntries(sessions, headings, [...pinned.keys()]);
  useLayoutEffect(checkForMoves);
  // A phone has no canvas, so the launch feature's empty state takes the list's place.
  if (isPhone && sessions.length === 0) return null;

  function contentOf(entry: string, index: number) {
    if (entry === INBOX) return <InboxHeading count={urgent.length} />;
    if (entry === PROJECTS) return <ProjectsHeading />;
    const machine = machines.find(({ id }) => MACHINE + id === entry);
    if (machine) return <MachineRow machine={machine} onAddProject={addProject} />;
    const [session, project] = [byId[entry], projects.find(({ id }) => id === entry)];
    if (project)
      return <ProjectRow project={project} urgent={urgent.filter((each) => each.project === entry).length} />;
    const namesProject = projects.length > 1 && index < entries.indexOf(PROJECTS);
    const place = projects.find(({ id }) => id === session?.project);
    const projectName = namesProject && place ? projectLabel(place) : undefined;
    return session && <SessionRow session={session} identified={isPhone} projectName={projectName} />;
  }

  // One flat list, so that a row keeps its draft and the keyboard's focus when it moves to the other group.
  return (
    <nav ref={watchForMoves} className="session-list" aria-label="Sessions" {...handlers}>
      {entries.map((entry, index) => (
        <div
          key={entry}
          className="stack"
          ref={watchForMoves}
          data-entry={entry}
          // The row under the pointer may grow, since that moves only what is below.
          style={index === pinned.size - 1 ? { minHeight: pinned.get(entry) } : { height: pinned.get(entry) }}
        >
          {contentOf(entry, index)}
        </div>
      ))}
    </nav>
  );
}

function InboxHeading({ count }: { count: number }) {
  return (
    <header data-urgent={count > 0}>
      <h2 className="line overline">
        Needs you <span className="count">{count}</span>
      </h2>
      {count > 0 && (
        <button
          type="button"
          className="ghost"
          title="Go to the session that has waited longest"
          onMouseDown={keepFocus}
          onClick={goToNextWaiting}
        >
          Next <kbd>Ctrl+Shift+Space</kbd>
        </button>
      )}
    </header>
  );
}

/** A pointer that has rested this long, and not on a request, is not about to click. */
const REST_MS = 1500;

/** Entries from the top of the list down to the one under the pointer, with their heights. */
type PinnedRows = ReadonlyMap<string, number>;
const NO_ROWS: PinnedRows = new Map();

/** Keeps the entry under the pointer from moving. The list's children carry their ids in `data-entry`. */
function usePinnedRows() {
  const [pinned, setPinned] = useState(NO_ROWS);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function releaseLater(list: HTMLElement, isMouse: boolean) {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      if (isMouse && list.querySelector(".request:hover")) releaseLater(list, isMouse);
      else setPinned(NO_ROWS);
    }, REST_MS);
  }

  function pin({ target, currentTarget: list, pointerType }: PointerEvent<HTMLElement>) {
    const entries = [...list.querySelectorAll<HTMLElement>("[data-entry]")];
    const count = entries.findIndex((entry) => entry.contains(target as Node)) + 1;
    if (count === 0) return;
    releaseLater(list, pointerType === "mouse");
    if (count === pinned.size) return;
    const heights = entries
      .slice(0, count)
      .map((each) => [each.dataset.entry ?? "", each.getBoundingClientRect().height] as const);
    setPinned(new Map(heights));
  }

  // A finger leaves after every tap, and may be about to tap again.
  const onPointerLeave = ({ pointerType }: PointerEvent) => pointerType === "mouse" && setPinned(NO_ROWS);
  return { pinned, handlers: { onPointerMove: pin, onPointerDown: pin, onPointerLeave } };
}
