import { Dialog } from "radix-ui";
import { type SyntheticEvent, useState } from "react";
import type { Handover } from "../commands/earlyKeys";
import { Keys } from "../commands/Keys";
import { useHandover } from "../commands/useHandover";
import { useSession } from "../sessions/store";
import { Problem } from "../ui/Message";
import { Note } from "../ui/Note";
import { useAction } from "../ui/useAction";
import { explain, wayOn } from "./actions";
import { isFit, PromptField, SUBMIT_KEYS, submitOnChord } from "./PromptField";
import { type FollowUp, QueueEditor, QueueRow } from "./QueueRow";
import { useFollowUps } from "./store";
import { useDraft } from "./useDraft";

export function QueueDialog({ id, handover }: { id: string; handover: Handover }) {
  const session = useSession(id);
  const queue = useFollowUps((queues) => queues[id]);
  const draft = useDraft(id);
  const [edited, edit] = useState<FollowUp | null>(null);
  const { field, close, focusProps } = useHandover<HTMLTextAreaElement>(handover, draft.setText);
  const { run, isPending, problem } = useAction();

  const items = queue?.items ?? [];
  // One that is sent while it is being edited stays, so that the new words are not lost.
  const rows = edited && !items.some((item) => item.id === edited.id) ? [edited, ...items] : items;
  const way = session && queue && wayOn(session, queue);
  const backToField = () => field.current?.focus();

  function stopEditing() {
    edit(null);
    backToField();
  }

  async function add() {
    const [result] = await draft.send([id], "done");
    if (result?.message) throw new Error(result.message);
    draft.clear();
    if (field.current && !edited) close();
  }

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isFit(draft.text)) run(add);
  }

  return (
    <Dialog.Root open onOpenChange={edited ? stopEditing : close}>
      <Dialog.Overlay className="overlay">
        <Dialog.Content
          className="dialog tall popup prompt-dialog"
          onInteractOutside={(event) => edited && event.preventDefault()}
          {...focusProps}
        >
          <Dialog.Title>Follow-ups for “{session?.title ?? "a closed session"}”</Dialog.Title>
          <Dialog.Description className="muted">
            One is sent each time it finishes a turn, even with no tab open. If it is resting, the first goes at once.
          </Dialog.Description>
          {session && (queue?.held || queue?.obstacle) && (
            <Note text={explain(queue, session)}>
              {way && (
                <button type="button" className="button" onClick={() => run(() => way.act().then(backToField))}>
                  {way.label}
                </button>
              )}
            </Note>
          )}
          {rows.length > 0 && (
            <ol className="prompt-rows" aria-label="Queued">
              {rows.map((item) =>
                item.id === edited?.id ? (
                  <QueueEditor key={item.id} session={id} item={item} onDone={stopEditing} />
                ) : (
                  <QueueRow key={item.id} session={id} item={item} onEdit={() => edit(item)} onDone={backToField} />
                ),
              )}
            </ol>
          )}
          <form onSubmit={submit} onKeyDown={submitOnChord}>
            <PromptField ref={field} label="What to do next" value={draft.text} onChange={draft.setText} />
            <footer>
              <Problem text={problem} />
              <button type="button" className="button" onClick={close}>
                Close
              </button>
              <button type="submit" className="button primary" aria-disabled={isPending || !isFit(draft.text)}>
                {isPending ? "Queueing…" : "Queue"}
                <Keys keys={SUBMIT_KEYS} />
              </button>
            </footer>
          </form>
        </Dialog.Content>
      </Dialog.Overlay>
    </Dialog.Root>
  );
}
