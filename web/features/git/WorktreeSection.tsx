/** The part of the launch dialog that offers a worktree, and warns if the checkout is in use. */
import "./worktrees.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId, useImperativeHandle, useRef } from "react";
import { api, bodyOf, messageOf, type OfferReply, useDebounced, useDraft, type WorktreeOffer } from "#core";
import { Button, Callout, Options, SelectField, ServerText, scrollIntoView, TextField } from "#core/ui";
import { isShell } from "../agents/catalog";
import type { WorktreePickerProps } from "../launch/LaunchDialog";
import { FolderField } from "../machines/FolderField";
import { currentMachine, currentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { branchNameError, suggestBranch } from "./branches";
import { showWorktrees } from "./index";
import { listTitles } from "./SharedCheckout";

const NO_REPOSITORY = "The folder is not in a git repository.";
const NO_EDITS: { edits: Record<string, Partial<WorktreeDraft>> } = { edits: {} };

export function WorktreeSection({ ref, folder, agent, prompt, isWanted, onWanted }: WorktreePickerProps) {
  const reply = useWorktreeOffer(folder);
  const offer = reply?.offer;
  const checkbox = useRef<HTMLInputElement>(null);
  // Kept per checkout, so that one repository's set-up command never runs in another.
  const [{ edits }, edit] = useDraft(`launch.${currentProject().id}.worktree`, NO_EDITS);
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
    <div className="worktree-section stack">
      <div className="worktree-switch row">
        <label className="checkbox row">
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
        <button type="button" onClick={showWorktrees}>
          Worktrees…
        </button>
      </div>
      {otherAgents && !isWanted && !isShell(agent) && (
        <Callout text={`This checkout is in use by ${otherAgents}. Agents that share one can undo each other’s edits.`}>
          <Button onClick={takeOffer}>Use a worktree</Button>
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
          onChange={(change) => edit({ edits: { ...edits, [offer.root]: { ...edits[offer.root], ...change } } })}
        />
      )}
    </div>
  );
}

type FolderOffer = OfferReply & { folder: string };

/** Each offer takes several git calls, so it waits for a pause in the typing. */
const TYPING_MS = 150;

async function fetchOffer(folder: string, signal?: AbortSignal): Promise<FolderOffer> {
  const reply = await bodyOf(
    api.GET("/api/worktrees/offer", { params: { query: { cwd: folder, machine: currentMachine() } }, signal }),
  );
  return { ...reply, folder };
}

function useWorktreeOffer(typed: string): FolderOffer | undefined {
  const folder = useDebounced(typed, TYPING_MS);
  return useQuery({
    queryKey: ["worktree-offer", currentMachine(), folder],
    queryFn: ({ signal }) =>
      fetchOffer(folder, signal).catch((error) => ({ folder, offer: null, problem: messageOf(error) })),
    placeholderData: keepPreviousData,
  }).data;
}

interface WorktreeDraft {
  /** Empty to use the suggested name. */
  branch: string;
  base: string;
  location: string;
  copies: string[];
  set_up: string;
}

interface Props {
  offer: WorktreeOffer;
  draft: WorktreeDraft;
  suggestion: string;
  onChange(change: Partial<WorktreeDraft>): void;
}

function WorktreeFields({ offer, draft, suggestion, onChange }: Props) {
  const { local_branches: local, remote_branches: remote, ignored_files: ignored } = offer;
  const typed = draft.branch.trim();
  const nameError = typed ? branchNameError(typed, [...local, ...remote]) : null;
  const nameErrorId = useId();

  function toggle(file: string) {
    onChange({ copies: ignored.filter((each) => draft.copies.includes(each) !== (each === file)) });
  }

  return (
    <div ref={scrollIntoView} className="worktree-fields stack">
      <div className="field-grid">
        <TextField
          label="New branch"
          placeholder={suggestion}
          aria-invalid={nameError !== null}
          aria-describedby={nameError ? nameErrorId : undefined}
          value={draft.branch}
          onChange={(branch) => onChange({ branch })}
        />
        <SelectField label="From" value={draft.base} onChange={(base) => onChange({ base })}>
          <Options group="Local" items={local} />
          <Options group="Remote" items={remote} />
        </SelectField>
      </div>
      {nameError && (
        <p id={nameErrorId} className="problem" role="status">
          {nameError}
        </p>
      )}
      <FolderField
        label="Location"
        machine={currentMachine()}
        value={draft.location}
        onChange={(location) => onChange({ location })}
      />
      {ignored.length > 0 && (
        <fieldset>
          <legend className="hint">Ignored files to copy</legend>
          <div className="copies">
            {ignored.map((file) => (
              <label key={file} className="checkbox row">
                <input type="checkbox" checked={draft.copies.includes(file)} onChange={() => toggle(file)} />
                {file}
              </label>
            ))}
          </div>
        </fieldset>
      )}
      <TextField
        label="Set-up command"
        placeholder="Optional, such as npm ci"
        value={draft.set_up}
        onChange={(set_up) => onChange({ set_up })}
      />
    </div>
  );
}
