/** Shows the state of a task or an attempt, and the size of an attempt's changes. */
import {
  Activity,
  Archive,
  CircleDashed,
  CircleOff,
  Eye,
  GitMerge,
  Hand,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { type Attempt, counted, type Task } from "#core";
import { Badge } from "#core/ui";

type State = Task["state"] | Attempt["state"];

export const TASK_STATES: Record<State, { icon: LucideIcon; word: string; tone?: string }> = {
  draft: { icon: CircleDashed, word: "Draft" },
  starting: { icon: LoaderCircle, word: "Starting", tone: "working" },
  failed: { icon: TriangleAlert, word: "Did not start", tone: "error" },
  running: { icon: Activity, word: "Running", tone: "working" },
  needs_you: { icon: Hand, word: "Needs you", tone: "blocked" },
  review: { icon: Eye, word: "Review", tone: "done" },
  landed: { icon: GitMerge, word: "Landed" },
  removed: { icon: CircleOff, word: "Removed" },
  archived: { icon: Archive, word: "Archived" },
};

export function TaskBadge({ state }: { state: State }) {
  // A newer server may know more states than this page.
  return <Badge {...(TASK_STATES[state] ?? { icon: CircleDashed, word: state })} />;
}

export function AttemptChanges({ attempt: { changes } }: { attempt: Attempt }) {
  if (!changes || changes.files === 0) return null;
  const { files, added, removed, commits } = changes;
  return (
    <span className="attempt-changes" title={`${counted(files, "file")} changed, ${counted(commits, "commit")}`}>
      {added + removed === 0 ? (
        counted(files, "file")
      ) : (
        <>
          <ins>+{added}</ins> <del>−{removed}</del>
        </>
      )}
    </span>
  );
}
