/** Opens workspaces, and follows the user from one to the next. */
import { create } from "zustand";
import { type Attempt, activate, CANVAS, goToNode, type Session, showView, type Task, useFocus, useView } from "#core";
import { isPhone } from "#core/ui";
import { findNode } from "../canvas/store";
import { currentProject, showProject } from "../projects/projects";
import { activeSession, allSessions, findSession, runsShell } from "../sessions/sessions";
import { projectOf, worktreeOf } from "../tasks/tasks";
import { type Place, placeOf, setPlace, useWorkspace } from "./places";

export const WORKSPACE = "workspace";

export const isInWorkspace = () => useView.getState() === WORKSPACE && !isPhone();

/** The tab, other than a session's, that is to be shown and focused. It clears this. */
export const useWantedTab = create<string | null>(() => null);

/** Shows a tool in the workspace that is shown, and gives it the keyboard. */
export const showTool = (id: string) => useWantedTab.setState(id);

/** Shows a session's workspace, and gives the keyboard to that session, or to another of its tabs. */
export function showWorkspaceOf(session: Session, tab?: string): void {
  setPlace(placeOf(session));
  showProject(session.project);
  showView(WORKSPACE);
  markRecent(session.id);
  if (tab) {
    useFocus.setState({ active: session.id, toReveal: { id: session.id }, toFocus: null });
    showTool(tab);
  } else goToNode(session.id);
}

/** Shows a place's workspace, and gives the keyboard to its active session, or else to its agent. */
function showWorkspaceAt(place: Place): void {
  setPlace(place);
  showProject(place.project);
  showView(WORKSPACE);
  const { sessions } = useWorkspace.getState();
  const id = sessions.find((each) => each === activeSession()?.id) ?? agentIn(sessions)?.id ?? sessions[0];
  if (id) goToNode(id);
  else activate(null);
}

const MAX_RECENT = 200;

/** The sessions whose tabs were last shown or entered, the latest first. */
export const useRecentTabs = create<string[]>(() => []);

export function markRecent(id: string): void {
  useRecentTabs.setState((ids) => [id, ...ids.filter((each) => each !== id)].slice(0, MAX_RECENT), true);
}

/** Returns the agent among these sessions that the user was last with, or else the first. */
export function agentIn(ids: string[], recent = useRecentTabs.getState()): Session | undefined {
  const ordered = [...recent.filter((id) => ids.includes(id)), ...ids];
  return ordered.flatMap((id) => findSession(id) ?? []).find((session) => !runsShell(session));
}

export function showAttempt(task: Task, attempt: Attempt): void {
  const folder = worktreeOf(attempt);
  if (!folder) return;
  // Its agent may have gone to work in another checkout, and then that is where the user is needed.
  const agent = findSession(attempt.session ?? "");
  if (agent) showWorkspaceOf(agent);
  else showWorkspaceAt({ machine: task.machine, project: projectOf(task), folder, isCheckout: true });
}

/** Shows the active session's workspace. With none, it shows the last one, or that of the project's first session. */
export function openWorkspace(): void {
  const { id: project, machine, folder } = currentProject();
  const [active, { place: last }] = [activeSession(), useWorkspace.getState()];
  const first = allSessions().find((each) => each.project === project);
  const diff = findNode(useFocus.getState().active ?? "")?.settings.folder;
  if (active) showWorkspaceOf(active);
  else if (diff) showWorkspaceAt({ machine, project, folder: diff, isCheckout: true });
  else if (last) showWorkspaceAt(last);
  else showWorkspaceAt(first ? placeOf(first) : { machine, project, folder, isCheckout: false });
}

/** Away from the canvas, going to a session leads to its workspace, and going to any other node leads to the canvas. */
export function followReveal(): void {
  const id = useFocus.getState().toReveal?.id;
  if (!id || isPhone() || useView.getState() === CANVAS) return;
  const [session, node] = [findSession(id), findNode(id)];
  if (session) {
    // A session that has left the checkout keeps its tab.
    if (!isInWorkspace() || !useWorkspace.getState().sessions.includes(id)) setPlace(placeOf(session));
    showProject(session.project);
    showView(WORKSPACE);
  } else if (node && node.kind !== "session") showView(CANVAS);
}

/** Returns where the user is working: in the workspace that is shown, or else in the active session's. */
export function currentPlace(): Place | null {
  const session = activeSession();
  return isInWorkspace() ? useWorkspace.getState().place : session ? placeOf(session) : null;
}
