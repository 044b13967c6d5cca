/** Asks where a session's folder has gone, and goes on there. */
import { Dialog } from "radix-ui";
import { flushSync } from "react-dom";
import { counted, type Session, shortenPath, useAction, useDraft } from "#core";
import { Button, closeDialog, Form, Modal, Problem, showError, startNode } from "#core/ui";
import { useHome } from "../machines";
import { closeCompletionsFirst, FolderField } from "../machines/FolderField";
import { allSessions } from "../sessions/sessions";
import { needsFolder, restart, type Start } from "./actions";

/** The folders that the user has named in this tab, by machine and old path. Other sessions may have shared one. */
const moves = new Map<string, string>();

/** Holds the field for a session's new folder. Call `accept` once the server has taken it. */
export function useNewFolder({ id, machine, cwd }: Session) {
  const old = shortenPath(cwd, useHome(machine));
  const [{ folder }, edit, discard] = useDraft(`folder.${id}`, { folder: moves.get(`${machine} ${cwd}`) ?? old });
  return {
    folder,
    question: `${old} has been moved or removed. Choose where to continue.`,
    field: <FolderField label="New folder" machine={machine} value={folder} onChange={(folder) => edit({ folder })} />,
    accept() {
      moves.set(`${machine} ${cwd}`, folder);
      discard();
    },
  };
}

export function FolderDialog({ session, verb, start }: { session: Session; verb: string; start: Start }) {
  const { folder, question, field, accept } = useNewFolder(session);
  const { run, isPending, problem } = useAction();
  // These have failed to resume for the same reason, as after Resume all.
  const others = allSessions().filter(
    (each) =>
      each.id !== session.id &&
      needsFolder(each) &&
      each.stall &&
      each.machine === session.machine &&
      each.cwd === session.cwd,
  );

  async function submit() {
    const id = await start(folder);
    accept();
    flushSync(closeDialog);
    for (const each of others) restart(each, folder).catch(showError);
    return id;
  }

  return (
    <Modal
      title={`Where is the folder of “${session.title}”?`}
      description={question}
      onEscapeKeyDown={closeCompletionsFirst}
    >
      <Form onSubmit={() => run(() => startNode(submit))}>
        {field}
        {others.length > 0 && <p className="hint">{counted(others.length, "other session")} will resume there too.</p>}
        <Problem text={problem} />
        <footer>
          <Dialog.Close className="button">Cancel</Dialog.Close>
          <Button type="submit" variant="primary" disabled={!folder.trim()}>
            {isPending ? "Starting…" : verb}
          </Button>
        </footer>
      </Form>
    </Modal>
  );
}
