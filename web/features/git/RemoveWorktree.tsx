/** Shows what removing a worktree would lose, and removes it only if that has not changed since. */

import { useQuery } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { api, bodyOf, type Excerpt, useAction, type Worktree } from "../../core/api";
import { counted, shortenPath } from "../../core/format";
import { Callout, Problem } from "../../core/ui";
import { useHome } from "../machines/machines";
import { currentMachine, onMachine } from "../projects/projects";
import { headName } from "./CheckoutSummary";

/** Shows what would be lost with a worktree, and removes it only as it was shown. */
export function RemoveWorktree({ worktree, onDone }: { worktree: Worktree; onDone(): void }) {
  const { repository, path } = worktree;
  const query = { repository, path, machine: currentMachine() };
  const {
    data: losses,
    error,
    refetch,
  } = useQuery({
    queryKey: ["worktree-losses", query],
    queryFn: () => bodyOf(api.GET("/api/worktrees/losses", { params: { query } })),
  });
  const [deletesBranch, setDeletesBranch] = useState(false);
  const { run, isPending, problem } = useAction();
  const home = useHome(currentMachine());
  const { branch, is_missing } = losses?.worktree ?? worktree;

  async function remove(fingerprint: string) {
    const body = { repository, path, fingerprint, delete_branch: deletesBranch };
    await api.POST("/api/worktrees/remove", { ...onMachine(), body }).then(onDone, async (error) => {
      await refetch();
      throw error;
    });
  }

  const losesCommits = deletesBranch || !branch;
  const hasLosses =
    losses && [losses.edits, losses.untracked, losses.ignored, losesCommits && losses.commits].some(hasItems);
  return (
    <>
      <Dialog.Title>Remove the worktree “{headName(worktree)}”?</Dialog.Title>
      <Dialog.Description className="muted">
        {is_missing ? "Its folder is gone already: " : "This deletes the folder "}
        <code>{shortenPath(path, home)}</code>
      </Dialog.Description>
      {!losses && !error && <p>Looking for what would be lost…</p>}
      {losses && (
        <>
          {losses.obstacle && <Callout text={losses.obstacle} />}
          {(hasLosses || !losses.obstacle) && (
            <p className={hasLosses ? "problem" : undefined}>
              {hasLosses ? "These exist nowhere else, and will be lost for good:" : "Nothing will be lost."}
            </p>
          )}
          <LossList excerpt={losses.edits} noun="uncommitted edit" />
          <LossList excerpt={losses.untracked} noun="untracked file" />
          <LossList excerpt={losses.ignored} noun="ignored item" />
          {losesCommits && <LossList excerpt={losses.commits} noun="unmerged commit" />}
          {!losesCommits && hasItems(losses.commits) && (
            <>
              <p>These are on no other branch, and stay on {branch}:</p>
              <LossList excerpt={losses.commits} noun="unmerged commit" />
            </>
          )}
          {branch && (
            <label className="checkbox">
              <input type="checkbox" checked={deletesBranch} onChange={() => setDeletesBranch(!deletesBranch)} />
              Also delete the branch {branch}
            </label>
          )}
        </>
      )}
      <footer>
        <Problem text={problem ?? error?.message} />
        <Dialog.Close className="button">Keep it</Dialog.Close>
        <button
          type="button"
          className="button destructive"
          disabled={!losses || losses.obstacle !== null}
          onClick={() => losses && run(() => remove(losses.fingerprint))}
        >
          {isPending ? "Removing…" : hasLosses ? "Remove and lose these" : "Remove"}
        </button>
      </footer>
    </>
  );
}

function hasItems(excerpt: Excerpt | false): boolean {
  return excerpt && excerpt.count > 0;
}

function LossList({ excerpt: { count, first }, noun }: { excerpt: Excerpt; noun: string }) {
  if (count === 0) return null;
  return (
    <section>
      <h3 className="hint">{counted(count, noun)}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <ul className="losses" tabIndex={0} aria-label={counted(count, noun)}>
        {first.map((line) => (
          <li key={line}>{line}</li>
        ))}
        {count > first.length && <li className="muted">and {count - first.length} more</li>}
      </ul>
    </section>
  );
}
