import { Pencil, Send, X } from "lucide-react";
import { type SyntheticEvent, useState } from "react";
import { api } from "../api/client";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Message";
import { useAction } from "../ui/useAction";
import { byFollowUp, drop, sendNow } from "./actions";
import { ClearAndSend } from "./ClearAndSend";
import { isFit, PromptField, submitOnChord } from "./PromptField";
import type { Queue } from "./store";

export type FollowUp = Queue["items"][number];

interface Props {
  session: string;
  item: FollowUp;
  /** It has finished with the keyboard. */
  onDone(): void;
}

export function QueueRow({ session, item, onEdit, onDone }: Props & { onEdit(): void }) {
  const { run, problem, code } = useAction();
  // The second half of a double click may land on the next row.
  const once = (act: (session: string, id: string) => Promise<unknown>) => (event: { detail: number }) =>
    event.detail < 2 && run(() => act(session, item.id).then(onDone));
  return (
    <li>
      <div className="queued">
        <p>{item.text}</p>
        <IconButton icon={Pencil} label="Edit" onClick={onEdit} />
        <IconButton icon={Send} label="Send now" onClick={once(sendNow)} />
        <IconButton icon={X} label="Drop" onClick={once(drop)} />
      </div>
      <Problem text={problem} />
      <ClearAndSend code={code} onClick={() => run(() => sendNow(session, item.id, true).then(onDone))} />
    </li>
  );
}

const takeKeyboard = (field: HTMLTextAreaElement | null) => {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
};

export function QueueEditor({ session, item, onDone }: Props) {
  const [text, setText] = useState(item.text);
  const { run, isPending, problem } = useAction();

  function save(event: SyntheticEvent) {
    event.preventDefault();
    const options = { ...byFollowUp(session, item.id), body: { text } };
    if (isFit(text)) run(() => api.PATCH("/api/sessions/{id}/follow-ups/{follow_up}", options).then(onDone));
  }

  return (
    <li className="editor">
      <form onSubmit={save} onKeyDown={submitOnChord}>
        <PromptField ref={takeKeyboard} label="Queued text" value={text} onChange={setText} />
        <Problem text={problem} />
        <div className="buttons">
          <button type="button" className="button" onClick={onDone}>
            Cancel
          </button>
          <button type="submit" className="button" aria-disabled={!isFit(text)}>
            {isPending ? "Saving…" : "Save"}
          </button>
        </div>
      </form>
    </li>
  );
}
