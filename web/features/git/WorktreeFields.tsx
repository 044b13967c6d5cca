/** The fields for a new worktree: branch, base, location, files to copy and set-up command. */

import { useId } from "react";
import type { WorktreeOffer } from "../../core/api";
import { SelectField, TextField } from "../../core/ui";
import { FolderField } from "../machines/FolderField";
import { currentMachine } from "../projects/projects";
import { branchNameError } from "./branches";

export interface WorktreeDraft {
  /** Empty for the suggestion. */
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

export function WorktreeFields({ offer, draft, suggestion, onChange }: Props) {
  const { local_branches: local, remote_branches: remote, ignored_files: ignored } = offer;
  const typed = draft.branch.trim();
  const nameError = typed ? branchNameError(typed, [...local, ...remote]) : null;
  const nameErrorId = useId();

  function toggle(file: string) {
    onChange({ copies: ignored.filter((each) => draft.copies.includes(each) !== (each === file)) });
  }

  return (
    <div ref={reveal} className="worktree-fields">
      <div className="field-grid">
        <TextField
          label="New branch"
          maxLength={200}
          placeholder={suggestion}
          aria-invalid={nameError !== null}
          aria-describedby={nameError ? nameErrorId : undefined}
          value={draft.branch}
          onChange={(branch) => onChange({ branch })}
        />
        <SelectField label="From" value={draft.base} onChange={(base) => onChange({ base })}>
          <Branches label="Local" names={local} />
          <Branches label="Remote" names={remote} />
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
              <label key={file} className="checkbox">
                <input type="checkbox" checked={draft.copies.includes(file)} onChange={() => toggle(file)} />
                {file}
              </label>
            ))}
          </div>
        </fieldset>
      )}
      <TextField
        label="Set-up command"
        maxLength={4000}
        placeholder="Optional, such as npm ci"
        value={draft.set_up}
        onChange={(set_up) => onChange({ set_up })}
      />
    </div>
  );
}

function reveal(fields: HTMLElement | null) {
  fields?.scrollIntoView({ block: "nearest" });
}

function Branches({ label, names }: { label: string; names: string[] }) {
  if (names.length === 0) return null;
  return (
    <optgroup label={label}>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </optgroup>
  );
}
