/** Resumes, restarts, parks and forks sessions, with the controls that resume one or all stopped sessions. */
import { CircleAlert, CircleParking, Play, RotateCw, X } from "lucide-react";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import {
  api,
  bodyOf,
  byId,
  codeOf,
  counted,
  focusContent,
  goToNode,
  revealNode,
  type Session,
  useAction,
  without,
} from "#core";
import {
  Button,
  IconButton,
  Problem,
  ServerParagraph,
  showDialog,
  showError,
  startNode,
  useClickGuard,
} from "#core/ui";
import { useMachineStore } from "../machines";
import { useSessionStore } from "../sessions/sessions";

/** Says that a session is parked or could not be resumed, and offers to start it. */
export function ResumeBar({ session }: { session: Session }) {
  const failure = session.resume_problem;
  if (failure) {
    return (
      <div className="resume-bar row" role="alert">
        <CircleAlert size={16} className="problem" />
        <ServerParagraph text={failure} />
        <Remedy session={session} />
      </div>
    );
  }
  if (!session.parked) return null;
  return (
    <div className="resume-bar row">
      <CircleParking size={16} />
      <p>
        <strong>Parked.</strong> It uses no memory, and its conversation is kept.
      </p>
      <Button variant="primary" onClick={() => restartSession(session)}>
        Resume
      </Button>
    </div>
  );
}

/** A new conversation gets past these. It would meet any other, such as a deleted account or a missing program. */
const CONVERSATION_PROBLEMS = [null, "conflict", "conversation_lost"];

/** The button that gets past a failed resume. */
export function Remedy({ session, isGuarded }: { session: Session; isGuarded?: boolean }) {
  if (!needsFolder(session) && !CONVERSATION_PROBLEMS.includes(session.resume_problem_code ?? null)) return null;
  const [label, run] = needsFolder(session)
    ? ["Choose its folder…", restartSession]
    : ["Start a new conversation", startNewConversation];
  return (
    <Button aria-disabled={isGuarded} onClick={() => isGuarded || run(session)}>
      {label}
    </Button>
  );
}

/** Shows the action in progress on a session, or else the button that restarts an exited one. */
export function RestartButton({ session }: { session: Session }) {
  const progress = useProgress((all) => all[session.id]);
  const failure = session.resume_problem;
  if (progress) return <output className="hint progress">{progress}</output>;
  if (session.status.state !== "exited" || (session.parked && !failure)) return null;
  return (
    <Button variant="nodrag" onClick={() => restartSession(session)}>
      {session.can_resume ? <Play size={12} /> : <RotateCw size={12} />}
      {session.can_resume ? "Resume" : "Restart"}
    </Button>
  );
}

/** The sessions last tried, and the losses that the user dismissed. It is global, as a phone unmounts the banner. */
const useBanner = create(() => ({ attempted: [] as string[], dismissed: "" }));

export async function resumeAll(): Promise<void> {
  const { resumed, failures } = await bodyOf(api.POST("/api/resume-all"));
  // A session that did start may still exit for lack of its conversation.
  const ids = [...failures.map(({ session }) => session), ...resumed];
  useBanner.setState(({ attempted }) => ({ attempted: [...new Set([...attempted, ...ids])] }));
}

export function ResumeAll() {
  const { attempted, dismissed } = useBanner();
  const offline = useMachineStore().machines.flatMap(({ id, state }) => (state === "online" ? [] : id));
  const lost = useSessionStore(
    useShallow(({ sessions }) =>
      Object.values(sessions).filter((each) => each.lost && each.stall && !offline.includes(each.machine)),
    ),
  );
  const failed = useSessionStore(
    useShallow(({ sessions }) => attempted.flatMap((id) => sessions[id] ?? []).filter((each) => each.resume_problem)),
  );
  const { run, isPending, problem } = useAction();
  const isGuarded = useClickGuard(failed.map(({ id }) => id).join());
  const losses = lost.map(({ id, status }) => `${id} ${status.since}`).join();
  if (failed.length === 0 && !isPending && (lost.length === 0 || losses === dismissed)) return null;
  const count = (sessions: unknown[]) => counted(sessions.length, "session");
  return (
    <section className="resume-all stack" aria-label="Stopped sessions">
      <header className="spread">
        <p role="status">
          {failed.length > 0
            ? `${count(failed)} could not be resumed.`
            : `${count(lost)} ended when the machine or its terminals stopped.`}
        </p>
        <IconButton icon={X} label="Dismiss" onClick={() => useBanner.setState({ attempted: [], dismissed: losses })} />
      </header>
      {failed.map((session) => (
        <div key={session.id} className="failure">
          <button type="button" className="title truncate" onClick={() => goToNode(session.id)}>
            {session.title}
          </button>
          <ServerParagraph className="problem" text={session.resume_problem} />
          {(session.can_resume || needsFolder(session)) && <Remedy session={session} isGuarded={isGuarded} />}
        </div>
      ))}
      <Problem text={problem} />
      {(lost.length > 0 || isPending) && (
        <Button variant="primary" aria-disabled={isPending} onClick={() => run(resumeAll)}>
          {isPending ? "Resuming…" : "Resume all"}
        </Button>
      )}
    </section>
  );
}

/** The action in progress on each session, such as "Parking…". */
export const useProgress = create<Record<string, string | undefined>>(() => ({}));

/** A second press is ignored. Another action is not, since the news of a park can come before its reply. */
async function showingProgress(id: string, words: string, act: () => Promise<unknown>): Promise<void> {
  if (useProgress.getState()[id] === words) return;
  useProgress.setState({ [id]: words });
  await act().catch(showError);
  useProgress.setState((all) => (all[id] === words ? without(all, id) : all), true);
}

export function isConversationLost(error: unknown): boolean {
  return codeOf(error) === "conversation_lost";
}

export const isFolderMissing = (error: unknown) => codeOf(error) === "folder_missing";

export const needsFolder = (session: Session) => session.resume_problem_code === "folder_missing";

/** Starts a session's program, in another folder if one is given. Returns the id of the session that runs it. */
export type Start = (cwd?: string) => Promise<string>;

export async function restart({ id }: Session, cwd?: string, fresh = false): Promise<string> {
  await api.POST("/api/sessions/{id}/restart", { ...byId(id), body: { fresh, cwd } });
  return id;
}

/** Runs `start`, and asks for a new folder if the session's is gone. `verb` labels the button of that question. */
function startOrAsk(session: Session, verb: string, progress: string, start: Start, go?: (id: string) => void): void {
  function recover(error: unknown): null {
    if (isFolderMissing(error)) {
      showDialog(import("./FolderDialog").then(({ FolderDialog }) => <FolderDialog {...{ session, verb, start }} />));
    } else if (!isConversationLost(error)) {
      throw error; // A lost conversation shows on the session itself.
    }
    return null;
  }
  showingProgress(session.id, progress, () => startNode(() => start().catch(recover), go));
}

/** Restarts a session, resuming its conversation if it has one. */
export function restartSession(session: Session): void {
  const [verb, progress] = session.can_resume ? ["Resume", "Resuming…"] : ["Restart", "Restarting…"];
  startOrAsk(session, verb, progress, (cwd) => restart(session, cwd), focusContent);
}

export function startNewConversation(session: Session): void {
  revealNode(session.id);
  startOrAsk(session, "Start a new conversation", "Starting…", (cwd) => restart(session, cwd, true));
}

export function park(session: Session): void {
  showingProgress(session.id, "Parking…", () =>
    api.POST("/api/sessions/{id}/park", { ...byId(session.id), body: {} }).catch((error) => {
      if (codeOf(error) !== "background_commands") throw error;
      showDialog(
        import("./ParkDialog").then(({ ParkDialog }) => <ParkDialog session={session} warning={error.message} />),
      );
    }),
  );
}

export function fork(session: Session): void {
  const start: Start = async (cwd) =>
    (await bodyOf(api.POST("/api/sessions/{id}/branch", { ...byId(session.id), body: { cwd } }))).id;
  startOrAsk(session, "Fork", "Forking…", start);
}

/** Forks a conversation into a new worktree, which gets the checkout's current edits. */
export function forkIntoWorktree({ id }: Session): void {
  const start = async () => (await bodyOf(api.POST("/api/sessions/{id}/worktree", { ...byId(id), body: {} }))).id;
  showingProgress(id, "Making the worktree…", () => startNode(start));
}
