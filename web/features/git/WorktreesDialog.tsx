/** Lists a machine's worktrees, and the sessions in each. */
import "./worktrees.css";
import { useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { Dialog } from "radix-ui";
import { useRef, useState } from "react";
import { api, bodyOf, type Worktree } from "../../core/api";
import { shortenPath } from "../../core/format";
import { goToNode } from "../../core/store";
import { closeDialog, IconButton, Problem, useFocusReturn } from "../../core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { openLaunchDialog } from "../launch/launch";
import { useHome } from "../machines/machines";
import { OnMachine, onMachine, useCurrentProject } from "../projects/projects";
import { useSession } from "../sessions/sessions";
import { headName } from "./CheckoutSummary";
import { RemoveWorktree } from "./RemoveWorktree";

export function WorktreesDialog() {
  const [removing, setRemoving] = useState<Worktree | null>(null);
  const content = useRef<HTMLDivElement>(null);

  function show(worktree: Worktree | null) {
    content.current?.focus(); // The button that was pressed is about to go.
    setRemoving(worktree);
  }

  return (
    <Dialog.Root open onOpenChange={() => (removing ? show(null) : closeDialog())}>
      <Dialog.Overlay className="overlay">
        <Dialog.Content ref={content} className="dialog tall popup worktrees" {...useFocusReturn()}>
          {removing ? (
            <RemoveWorktree worktree={removing} onDone={() => show(null)} />
          ) : (
            <WorktreeList onRemove={show} />
          )}
        </Dialog.Content>
      </Dialog.Overlay>
    </Dialog.Root>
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
          <ul className="worktree-list">
            {worktrees
              ?.filter((each) => each.repository === repository)
              .map((each) => (
                <WorktreeRow key={each.path} worktree={each} path={shortenPath(each.path, home)} onRemove={onRemove} />
              ))}
          </ul>
        </section>
      ))}
      <footer>
        <Problem text={error?.message} />
        <button type="button" className="button" onClick={() => launchFrom({ inWorktree: true })}>
          New worktree…
        </button>
        <Dialog.Close className="button">Close</Dialog.Close>
      </footer>
    </>
  );
}

function launchFrom(start: Parameters<typeof openLaunchDialog>[0]) {
  closeDialog();
  openLaunchDialog(start);
}

function WorktreeRow({
  worktree,
  path,
  onRemove,
}: {
  worktree: Worktree;
  path: string;
  onRemove(worktree: Worktree): void;
}) {
  const { branch, is_missing, is_locked, sessions } = worktree;
  const name = headName(worktree);
  const remarks = [!branch && "detached", is_locked && "locked", is_missing && "its folder is gone"].filter(Boolean);
  return (
    <li>
      <div>
        <p>
          <strong>{name}</strong> <span className="hint">{remarks.join(", ")}</span>
        </p>
        <p className="hint">{path}</p>
        <p className="users">
          {sessions.map((id) => (
            <SessionButton key={id} id={id} />
          ))}
          {sessions.length === 0 && <span className="hint">Not in use</span>}
        </p>
      </div>
      {!is_missing && (
        <IconButton icon={Plus} label={`New session in ${name}`} onClick={() => launchFrom({ folder: path })} />
      )}
      <IconButton icon={Trash2} label={`Remove ${name}…`} onClick={() => onRemove(worktree)} />
    </li>
  );
}

function SessionButton({ id }: { id: string }) {
  const session = useSession(id);
  if (!session) return null;

  function visit() {
    closeDialog();
    goToNode(id);
  }

  return (
    <button type="button" onClick={visit}>
      <AgentIcon id={session.agent} size={13} />
      <span className="truncate">{session.title}</span>
    </button>
  );
}
