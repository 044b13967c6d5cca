/** Shows a session's branch and the size of its changes. */
import "./checkout.css";
import { ArrowUp, FolderGit2, GitBranch, GitCommitHorizontal } from "lucide-react";
import type { CSSProperties, MouseEvent } from "react";
import { type Checkout, counted, Registry, type Session, useRegistry } from "#core";
import { checkouts } from "../checkouts";

/** What a click on a checkout's summary opens. Without an entry, the summary is only text. */
export const checkoutViewers = new Registry<{ show(session: Session): void }>();

/** The summary for a card, which is itself a button and so can't hold another. */
export function CardCheckout({ session }: { session: Session }) {
  return <CheckoutSummary session={session} isInButton />;
}

export function CheckoutSummary({ session, isInButton }: { session: Session; isInButton?: boolean }) {
  const checkout = checkouts.use((all) => all[session.id]);
  const [viewer] = useRegistry(checkoutViewers);
  if (!checkout) return null;
  const { branch, files, added, removed, ahead, is_partial, is_worktree } = checkout;
  const isButton = viewer && !isInButton;
  const Tag = isButton ? "button" : "span";
  const Icon = is_worktree ? FolderGit2 : branch ? GitBranch : GitCommitHorizontal;
  const condition = checkoutCondition(checkout);

  function open(event: MouseEvent) {
    if (event.shiftKey) return; // Shift+click selects the node.
    event.stopPropagation();
    viewer?.show(session);
  }

  return (
    <Tag
      type={isButton ? "button" : undefined}
      className="checkout ghost hint nodrag"
      title={describeCheckout(checkout)}
      onClick={viewer && open}
    >
      <span className="head" style={{ "--letters": headName(checkout).length } as CSSProperties}>
        <Icon size="1.1em" />
        <span className="truncate">{headName(checkout)}</span>
      </span>
      {condition && <span className={checkout.commit && branch ? "condition" : undefined}>{condition}</span>}
      {files > 0 && (
        <span className={added + removed > 0 ? "files" : undefined}>
          {counted(files, "file")}
          {is_partial && "+"}
        </span>
      )}
      {added + removed > 0 && (
        <span className="lines">
          <ins>+{compactCount(added)}</ins> <del>−{compactCount(removed)}</del>
        </span>
      )}
      {ahead > 0 && (
        <span className="ahead">
          <ArrowUp size="1em" />
          {ahead}
        </span>
      )}
    </Tag>
  );
}

const IN_PROGRESS = {
  rebase: "rebasing",
  merge: "merging",
  "cherry-pick": "cherry-picking",
  revert: "reverting",
  bisect: "bisecting",
};

const compactCount = (count: number) => (count < 10_000 ? `${count}` : `${Math.floor(count / 1000)}k`);

export function headName({ branch, commit }: { branch: string | null; commit: string | null }): string {
  return branch ?? commit?.slice(0, 7) ?? "git";
}

function checkoutCondition({ problem, in_progress, branch, commit, conflicts }: Checkout): string | null {
  if (problem) return "unreadable";
  if (in_progress) return IN_PROGRESS[in_progress];
  if (conflicts) return "conflicts";
  return commit ? (branch ? null : "detached") : "no commits";
}

function describeCheckout(checkout: Checkout): string {
  const { files, added, removed, conflicts, ahead, base, is_partial, is_worktree, problem } = checkout;
  const parts = [
    `On ${headName(checkout)}${is_worktree ? ` in the worktree ${checkout.root}` : ""}`,
    checkoutCondition(checkout),
    files ? `${is_partial ? "at least " : ""}${counted(files, "file")} changed, +${added} −${removed}` : "no changes",
    conflicts && `${conflicts} in conflict`,
    ahead && `${counted(ahead, "commit")} ahead of ${base}`,
  ];
  return problem ?? parts.filter(Boolean).join(", ");
}
