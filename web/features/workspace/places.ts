/** Works out which workspace a session is in, and holds the one that this tab shows. */
import { create } from "zustand";
import { idsOf, readTabStored, type Session, useFocus, writeTabStored } from "#core";
import { checkouts } from "../checkouts";
import { allSessions, inOpeningOrder } from "../sessions/sessions";
import { allTasks, projectOf, worktreeOf } from "../tasks/tasks";

/** What a workspace shows: a checkout, or a folder that is in none. */
export interface Place {
  machine: string;
  folder: string;
  project: string;
  isCheckout: boolean;
}

export const keyOf = ({ machine, folder }: Place) => `${machine}:${folder}`;

const isWithin = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`);

export function placeOf(session: Session): Place {
  const { id, machine, project } = session;
  const folder = session.folder ?? session.cwd;
  // A new session's checkout is known a moment later, and its task may be known sooner.
  const root =
    checkouts.get()[id]?.root ??
    allTasks()
      .flatMap((task) => (task.machine === machine ? task.attempts.map(worktreeOf) : []))
      .find((worktree) => worktree && isWithin(folder, worktree));
  return { machine, project, folder: root ?? folder, isCheckout: Boolean(root) };
}

interface Shown {
  place: Place | null;
  /** Its sessions, oldest first. One that moves to another folder stays until the user leaves this workspace. */
  sessions: string[];
}

function isShown(value: unknown): value is Shown {
  const { place, sessions } = Object(value);
  return typeof place?.folder === "string" && Array.isArray(sessions);
}

export const useWorkspace = create<Shown>(() => readTabStored("workspace", isShown) ?? { place: null, sessions: [] });

/** Makes `place` the workspace's, or brings its sessions up to date. */
export function setPlace(wanted: Place): void {
  const before = useWorkspace.getState();
  const current = before.place && keyOf(before.place) === keyOf(wanted) ? before.place : null;
  const all = inOpeningOrder(allSessions()).map((session) => ({ id: session.id, at: placeOf(session) }));
  const members = all.filter(({ id, at }) => keyOf(at) === keyOf(wanted) || (current && before.sessions.includes(id)));
  const kept = current && (current.isCheckout || !wanted.isCheckout) ? current : wanted;
  const chosen = members.find(({ id }) => id === useFocus.getState().active) ?? members[0];
  const project = chosen?.at.project ?? projectOf(wanted);
  const place = kept.project === project ? kept : { ...kept, project };
  // What seemed a plain folder may turn out to lie in a checkout.
  const around = members.find(({ at }) => at.isCheckout && isWithin(place.folder, at.folder));
  const sessions = idsOf(members);
  if (around && !place.isCheckout) setPlace(around.at);
  else if (place !== before.place || sessions.join() !== before.sessions.join()) {
    useWorkspace.setState({ place, sessions });
    writeTabStored("workspace", { place, sessions });
  }
}
