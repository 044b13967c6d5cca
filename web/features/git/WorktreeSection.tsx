/** The part of the launch dialog that offers a worktree, and warns if the checkout is in use. */
import "./worktrees.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useImperativeHandle, useRef, useState } from "react";
import { api, bodyOf, messageOf, type OfferReply, useDebounced, type WorktreeOffer } from "../../core/api";
import { Callout, ServerText } from "../../core/ui";
import { isShell } from "../agents/catalog";
import type { WorktreePickerProps } from "../launch/LaunchForm";
import { currentMachine } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { suggestBranch } from "./branches";
import { listTitles } from "./SharedCheckout";
import { showWorktrees } from "./showWorktrees";
import { type WorktreeDraft, WorktreeFields } from "./WorktreeFields";

const NO_REPOSITORY = "The folder is not in a git repository.";

/** The launch dialog's part that offers a worktree, and warns of a checkout that is in use. */
export function WorktreeSection({ ref, folder, agent, prompt, isWanted, onWanted }: WorktreePickerProps) {
  const reply = useWorktreeOffer(folder);
  const offer = reply?.offer;
  const checkbox = useRef<HTMLInputElement>(null);
  // By checkout, so that one repository's set-up command never runs in another.
  const [edits, setEdits] = useState<Record<string, Partial<WorktreeDraft>>>({});
  const otherAgents = useSessionStore(({ sessions }) =>
    listTitles(offer?.agents.flatMap((id) => sessions[id]?.title ?? []) ?? []),
  );

  const draftOf = ({ root, base, location, copies, set_up }: WorktreeOffer): WorktreeDraft => ({
    ...{ branch: "", base: base ?? "", location, copies, set_up },
    ...edits[root],
  });
  const suggest = (from: WorktreeOffer) => suggestBranch(prompt, agent.id, from.local_branches, from.remote_branches);

  useImperativeHandle(ref, () => async () => {
    const present = reply?.folder === folder && offer ? reply : await fetchOffer(folder);
    if (!present.offer) throw new Error(present.problem ?? NO_REPOSITORY);
    const draft = draftOf(present.offer);
    return { ...draft, branch: draft.branch.trim() || suggest(present.offer) };
  });

  function takeOffer() {
    onWanted(true);
    checkbox.current?.focus();
  }

  return (
    <div className="worktree-section">
      <div className="worktree-switch">
        <label className="checkbox">
          <input
            ref={checkbox}
            type="checkbox"
            checked={isWanted}
            disabled={reply !== undefined && !offer && !isWanted}
            onChange={({ target }) => onWanted(target.checked)}
          />
          In a new worktree
        </label>
        <span className="hint">
          <ServerText text={reply && !offer ? (reply.problem ?? NO_REPOSITORY) : ""} />
        </span>
        {/* It leaves this dialog, which would lose a prompt. */}
        {!prompt && (
          <button type="button" onClick={showWorktrees}>
            Worktrees…
          </button>
        )}
      </div>
      {otherAgents && !isWanted && !isShell(agent) && (
        <Callout text={`This checkout is in use by ${otherAgents}. Agents that share one can undo each other’s edits.`}>
          <button type="button" className="button" onClick={takeOffer}>
            Use a worktree
          </button>
        </Callout>
      )}
      {isWanted && !reply && <p className="hint">Reading the repository…</p>}
      {isWanted && offer && !offer.base && (
        <Callout text="A worktree needs a branch to start from. Make a first commit." />
      )}
      {isWanted && offer?.base && (
        <WorktreeFields
          offer={offer}
          draft={draftOf(offer)}
          suggestion={suggest(offer)}
          onChange={(change) => setEdits({ ...edits, [offer.root]: { ...edits[offer.root], ...change } })}
        />
      )}
    </div>
  );
}

type FolderOffer = OfferReply & { folder: string };

/** Each answer takes several calls of git, so it waits for a pause in the typing. */
const TYPING_MS = 150;

export async function fetchOffer(folder: string, signal?: AbortSignal): Promise<FolderOffer> {
  const reply = await bodyOf(
    api.GET("/api/worktrees/offer", { params: { query: { cwd: folder, machine: currentMachine() } }, signal }),
  );
  return { ...reply, folder };
}

/** The last reply stays up until the next arrives. */
function useWorktreeOffer(typed: string): FolderOffer | undefined {
  const folder = useDebounced(typed, TYPING_MS);
  return useQuery({
    queryKey: ["worktree-offer", currentMachine(), folder],
    queryFn: ({ signal }) =>
      fetchOffer(folder, signal).catch((error) => ({ folder, offer: null, problem: messageOf(error) })),
    placeholderData: keepPreviousData,
  }).data;
}
