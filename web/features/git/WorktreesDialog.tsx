/** Lists a machine's worktrees with their sessions, and removes one after showing what would be lost. */
import "./worktrees.css";
import { useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { Dialog } from "radix-ui";
import { type RefObject, useRef, useState } from "react";
import { api, bodyOf, counted, type Excerpt, goToNode, refetch, shortenPath, useAction, type Worktree } from "#core";
import { Button, Callout, closeDialog, DialogFrame, IconButton, Problem } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { openComposer } from "../launch/launch";
import { useHome } from "../machines";
import { currentMachine, OnMachine, onMachine, useCurrentProject } from "../projects/projects";
import { useSession } from "../sessions/sessions";
import { headName } from "./CheckoutSummary";

export function WorktreesDialog() {
  const [chosen, setChosen] = useState<Worktree | null>(null);
  const content = useRef<HTMLDivElement>(null);
  // A removal can't be called off, so nothing that means "keep it" works once it has begun.
  const isRemoving = useRef(false);

  function show(worktree: Worktree | null) {
    content.current?.focus(); // The button that was pressed is about to go.
    setChosen(worktree);
  }

  function close() {
    if (!chosen) closeDialog();
    else if (!isRemoving.current) show(null);
  }

  return (
    <DialogFrame ref={content} isTall className="worktrees" onClose={close}>
      {chosen ? (
        <RemoveWorktree worktree={chosen} isRemoving={isRemoving} onDone={() => show(null)} />
      ) : (
        <WorktreeList onRemove={show} />
      )}
    </DialogFrame>
  );
}

function WorktreeList({ onRemove }: { onRemove(worktree: Worktree): void }) {
  const { machine } = useCurrentProject();
  const home = useHome(machine);
  const { data: worktrees, error } = useQuery({
    queryKey: ["worktrees", machine],
    queryFn: async () => (await bodyOf(api.GET("/api/worktrees", onMachine(machine)))).worktrees,
  });
  return (
    <>
      <Dialog.Title>
        Worktrees
        <OnMachine />
      </Dialog.Title>
      <Dialog.Description className="muted">
        Each has its own branch and files. It stays when its sessions close, until you remove it here.
      </Dialog.Description>
      {!worktrees?.length && !error && <p>{worktrees ? "There are none yet." : "Looking for worktrees…"}</p>}
      {[...new Set(worktrees?.map(({ repository }) => repository))].map((repository) => (
        <section key={repository}>
          <h3 className="hint">{shortenPath(repository, home)}</h3>
          <ul className="worktree-list boxed-list">
            {worktrees
              ?.filter((each) => each.repository === repository)
              .map((each) => (
                <WorktreeRow
                  key={each.path}
                  worktree={each}
                  path={shortenPath(each.path, home)}
                  onRemove={() => onRemove(each)}
                />
              ))}
          </ul>
        </section>
      ))}
      <footer>
        <Problem text={error?.message} />
        <Button onClick={() => launchFrom({ inWorktree: true })}>New worktree…</Button>
        <Dialog.Close className="button">Close</Dialog.Close>
      </footer>
    </>
  );
}

function launchFrom(start: Parameters<typeof openComposer>[0]) {
  closeDialog();
  openComposer(start);
}

function WorktreeRow({ worktree, path, onRemove }: { worktree: Worktree; path: string; onRemove(): void }) {
  const { branch, is_missing, is_locked, sessions, needed_by } = worktree;
  const name = headName(worktree);
  const remarks = [!branch && "detached", is_locked && "locked", is_missing && "its folder is gone"].filter(Boolean);
  return (
    <li className="row">
      <div>
        <p>
          <strong>{name}</strong> <span className="hint">{remarks.join(", ")}</span>
        </p>
        <p className="hint">{path}</p>
        <p className="users">
          {sessions.map((id) => (
            <SessionButton key={id} id={id} />
          ))}
          {needed_by.length > 0 && <span className="hint">Needed by {countUsers(needed_by)}</span>}
          {sessions.length + needed_by.length === 0 && <span className="hint">Not in use</span>}
        </p>
      </div>
      {!is_missing && (
        <IconButton icon={Plus} label={`New session in ${name}`} onClick={() => launchFrom({ folder: path })} />
      )}
      <IconButton icon={Trash2} label={`Remove ${name}…`} onClick={onRemove} />
    </li>
  );
}

type FolderUser = Worktree["needed_by"][number];

const userNoun = (kind: FolderUser["kind"]) => (kind === "preset" ? kind : `${kind} session`);

function countUsers(users: FolderUser[]): string {
  const kinds = users.map(({ kind }) => kind);
  return [...new Set(kinds)]
    .map((kind) => counted(kinds.filter((each) => each === kind).length, userNoun(kind)))
    .join(", ");
}

function SessionButton({ id }: { id: string }) {
  const session = useSession(id);
  if (!session) return null;

  function visit() {
    closeDialog();
    goToNode(id);
  }

  return (
    <button className="row" type="button" onClick={visit}>
      <AgentIcon id={session.agent} size={13} />
      <span className="truncate">{session.title}</span>
    </button>
  );
}

type RemovalProps = { worktree: Worktree; isRemoving: RefObject<boolean>; onDone(): void };

function RemoveWorktree({ worktree, isRemoving, onDone }: RemovalProps) {
  const { repository, path } = worktree;
  const query = { repository, path, machine: currentMachine() };
  const { data: losses, error } = useQuery({
    queryKey: ["worktree-losses", query],
    queryFn: () => bodyOf(api.GET("/api/worktrees/losses", { params: { query } })),
  });
  const [deletesBranch, setDeletesBranch] = useState(false);
  const { run, isPending, problem } = useAction();
  const home = useHome(currentMachine());
  const { branch, is_missing, needed_by } = losses?.worktree ?? worktree;

  async function remove(fingerprint: string) {
    const body = { repository, path, fingerprint, delete_branch: deletesBranch };
    isRemoving.current = true;
    try {
      await api.POST("/api/worktrees/remove", { ...onMachine(), body });
      onDone();
    } catch (error) {
      await refetch("worktree-losses");
      throw error;
    } finally {
      isRemoving.current = false;
    }
  }

  const losesCommits = deletesBranch || !branch;
  const hasLosses =
    losses &&
    [
      losses.edits,
      losses.untracked,
      losses.ignored,
      losses.submodule_commits,
      losses.comments,
      losesCommits && losses.commits,
    ].some(hasItems);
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
          {(hasLosses || !(losses.obstacle || needed_by.length)) && (
            <p className={hasLosses ? "problem" : undefined}>
              {hasLosses ? "These exist nowhere else, and will be lost for good:" : "Nothing will be lost."}
            </p>
          )}
          <LossList excerpt={losses.edits} noun="uncommitted edit" />
          <LossList excerpt={losses.untracked} noun="untracked file" />
          <LossList excerpt={losses.ignored} noun="ignored item" />
          <LossList excerpt={losses.submodule_commits} noun="unpushed submodule commit" />
          <LossList excerpt={losses.comments} noun="unsent comment" />
          {losesCommits && <LossList excerpt={losses.commits} noun="unmerged commit" />}
          {!losesCommits && hasItems(losses.commits) && (
            <>
              <p>These are on no other branch, and stay on {branch}:</p>
              <LossList excerpt={losses.commits} noun="unmerged commit" />
            </>
          )}
          {needed_by.length > 0 && (
            <section>
              <p>These start in this folder, and will need another:</p>
              <ScrollingList
                label="Sessions and presets that need it"
                lines={needed_by.map(({ title, kind }) => `${title} (${userNoun(kind)})`)}
              />
            </section>
          )}
          {branch && (
            <label className="checkbox row">
              <input
                type="checkbox"
                checked={deletesBranch}
                disabled={isPending}
                onChange={() => setDeletesBranch(!deletesBranch)}
              />
              Also delete the branch {branch}
            </label>
          )}
        </>
      )}
      <footer>
        <Problem text={problem ?? error?.message} />
        <Dialog.Close className="button" disabled={isPending}>
          Keep it
        </Dialog.Close>
        <Button
          variant="destructive"
          disabled={!losses || losses.obstacle !== null}
          onClick={() => losses && run(() => remove(losses.fingerprint))}
        >
          {isPending ? "Removing…" : hasLosses ? "Remove and lose this work" : "Remove"}
        </Button>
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
      <ScrollingList label={counted(count, noun)} lines={first} more={count - first.length} />
    </section>
  );
}

function ScrollingList({ label, lines, more = 0 }: { label: string; lines: string[]; more?: number }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <ul className="losses" tabIndex={0} aria-label={label}>
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two lines can be the same
        <li key={index}>{line}</li>
      ))}
      {more > 0 && <li className="muted">and {more} more</li>}
    </ul>
  );
}
