/** Adds to and edits a session's queue of follow-ups. */
import { Pencil, Send, X } from "lucide-react";
import { useState } from "react";
import { api, useAction, useDraft } from "#core";
import {
  Button,
  Callout,
  Form,
  IconButton,
  KeyHint,
  Modal,
  Problem,
  type TypeAheadBuffer,
  useTypeAhead,
} from "#core/ui";
import { ClearAndSend } from "../input/ClearAndSend";
import { useSession } from "../sessions/sessions";
import {
  byFollowUp,
  dropFollowUp,
  explainQueue,
  type FollowUp,
  followUps,
  resumeAction,
  sendFollowUpNow,
} from "./followUps";
import { isValidPrompt, PromptField, SUBMIT_KEYS, submitOnChord, usePromptDraft } from "./PromptField";

export function FollowUpsDialog({ id, typeAhead }: { id: string; typeAhead: TypeAheadBuffer }) {
  const session = useSession(id);
  const queue = followUps.use((queues) => queues[id]);
  const draft = usePromptDraft(id);
  const [edited, edit] = useState<FollowUp | null>(null);
  const { field, close, focusProps } = useTypeAhead<HTMLTextAreaElement>(typeAhead, draft.replaceText);
  const { run, isPending, problem } = useAction();

  const items = queue?.items ?? [];
  // A follow-up that is sent during its edit stays listed, so that the new text is not lost.
  const rows = edited && !items.some((item) => item.id === edited.id) ? [edited, ...items] : items;
  const action = session && queue && resumeAction(session, queue);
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

  function submit() {
    if (isValidPrompt(draft.text)) run(add);
  }

  return (
    <Modal
      title={`Follow-ups for “${session?.title ?? "a closed session"}”`}
      description="One is sent each time the agent finishes a turn, even with no tab open. If it is idle, the first is sent now."
      isTall
      className="prompt-dialog"
      onClose={edited ? stopEditing : close}
      onInteractOutside={(event) => edited && event.preventDefault()}
      {...focusProps}
    >
      {session && (queue?.held || queue?.obstacle) && (
        <Callout text={explainQueue(queue, session)}>
          {action && (
            <Button onClick={() => run(() => action.act().then(backToField), "resume")}>{action.label}</Button>
          )}
        </Callout>
      )}
      {rows.length > 0 && (
        <ol className="prompt-rows boxed-list" aria-label="Queued">
          {rows.map((item) =>
            item.id === edited?.id ? (
              <FollowUpEditor key={item.id} session={id} item={item} onDone={stopEditing} />
            ) : (
              <FollowUpRow key={item.id} session={id} item={item} onEdit={() => edit(item)} onDone={backToField} />
            ),
          )}
        </ol>
      )}
      <Form onSubmit={submit} onKeyDown={submitOnChord}>
        <PromptField ref={field} label="What to do next" value={draft.text} onChange={draft.setText} />
        <footer>
          <Problem text={problem} />
          <Button onClick={close}>Close</Button>
          <Button type="submit" variant="primary" aria-disabled={isPending || !isValidPrompt(draft.text)}>
            {isPending ? "Queueing…" : "Queue"}
            <KeyHint keys={SUBMIT_KEYS} />
          </Button>
        </footer>
      </Form>
    </Modal>
  );
}

interface Props {
  session: string;
  item: FollowUp;
  /** Called when the row no longer needs the focus. */
  onDone(): void;
}

function FollowUpRow({ session, item, onEdit, onDone }: Props & { onEdit(): void }) {
  const { run, problem, code } = useAction();
  // The second half of a double click may land on the next row.
  const once = (act: (session: string, id: string) => Promise<unknown>) => (event: { detail: number }) =>
    event.detail < 2 && run(() => act(session, item.id).then(onDone));
  return (
    <li>
      <div className="queued row">
        <p>{item.text}</p>
        <IconButton icon={Pencil} label="Edit" onClick={onEdit} />
        <IconButton icon={Send} label="Send now" onClick={once(sendFollowUpNow)} />
        <IconButton icon={X} label="Drop" onClick={once(dropFollowUp)} />
      </div>
      <Problem text={problem} />
      <ClearAndSend code={code} onClick={() => run(() => sendFollowUpNow(session, item.id, true).then(onDone))} />
    </li>
  );
}

const focusAtEnd = (field: HTMLTextAreaElement | null) => {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
};

function FollowUpEditor({ session, item, onDone }: Props) {
  const [{ text }, edit, discard] = useDraft(`follow-up.${item.id}`, { text: item.text });
  const { run, isPending, problem } = useAction();

  function finish() {
    discard();
    onDone();
  }

  function save() {
    const options = { ...byFollowUp(session, item.id), body: { text } };
    if (isValidPrompt(text)) run(() => api.PATCH("/api/sessions/{id}/follow-ups/{follow_up}", options).then(finish));
  }

  return (
    <li className="editor">
      <Form onSubmit={save} onKeyDown={submitOnChord}>
        <PromptField ref={focusAtEnd} label="Queued text" value={text} onChange={(text) => edit({ text })} />
        <Problem text={problem} />
        <div className="buttons">
          <Button onClick={finish}>Cancel</Button>
          <Button type="submit" aria-disabled={!isValidPrompt(text)}>
            {isPending ? "Saving…" : "Save"}
          </Button>
        </div>
      </Form>
    </li>
  );
}
