import { type KeyboardEvent, useState } from "react";
import { TextField } from "../ui/fields";
import { Problem } from "../ui/Message";
import { useAction } from "../ui/useAction";
import { useCatalog } from "./catalog";

export function SavePreset({ onSave }: { onSave(label: string): Promise<void> }) {
  const [typed, setTyped] = useState("");
  const label = typed.trim();
  const isTaken = useCatalog(({ presets }) => presets.some((preset) => preset.label === label));
  const { run, isPending, problem } = useAction();
  const save = () => label && run(() => onSave(label));

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    // The form around this would start a session.
    event.preventDefault();
    event.stopPropagation();
    save();
  }

  return (
    <>
      <div className="field-row">
        <TextField
          label="Preset name"
          autoFocus
          maxLength={100}
          value={typed}
          onChange={setTyped}
          onKeyDown={onKeyDown}
        />
        <button type="button" className="button" disabled={!label} onClick={save}>
          {isPending ? "Saving…" : isTaken ? "Replace" : "Save"}
        </button>
      </div>
      <Problem text={problem} />
    </>
  );
}
