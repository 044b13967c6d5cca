import { Dialog } from "radix-ui";
import { type SyntheticEvent, useState } from "react";
import type { Session } from "../api/types";
import type { Handover } from "../commands/earlyKeys";
import { Keys } from "../commands/Keys";
import { useHandover } from "../commands/useHandover";
import { currentProject } from "../projects/current";
import { useWorkspace } from "../sessions/store";
import { inOpeningOrder, isInTurn } from "../sessions/urgency";
import { Problem } from "../ui/Message";
import { notify } from "../ui/notices";
import { useAction } from "../ui/useAction";
import { showCleared } from "./ClearAndSend";
import { isFit, PromptField, SUBMIT_KEYS, submitOnChord } from "./PromptField";
import { hasHadIt, Recipients } from "./Recipients";
import { runsShell } from "./store";
import { type Result, useDraft } from "./useDraft";

const NOTICE_MS = 4000;

/** Those that were asked for, then this project's, then the rest. */
function candidates(ids: string[]): Session[] {
  const rank = ({ id, project }: Session) => (ids.includes(id) ? 0 : project === currentProject().id ? 1 : 2);
  const sessions = inOpeningOrder(Object.values(useWorkspace.getState().sessions));
  return sessions.filter(({ sign_in }) => !sign_in).sort((a, b) => rank(a) - rank(b));
}

const count = (ids: unknown[]) => (ids.length === 1 ? "1 session" : `${ids.length} sessions`);

export function PromptDialog({ ids, handover }: { ids: string[]; handover: Handover }) {
  const [listed] = useState(() => candidates(ids));
  const live = useWorkspace(({ sessions }) => sessions);
  const sessions = listed.flatMap(({ id }) => live[id] ?? []);
  // A shell is only ever chosen by hand.
  const agents = sessions.filter((session) => !runsShell(session)).map(({ id }) => id);
  const [chosen, choose] = useState(() => agents.filter((id) => ids.includes(id)));
  const [results, setResults] = useState<Record<string, Result>>({});
  const draft = useDraft("many");
  const { field, close, focusProps } = useHandover<HTMLTextAreaElement>(handover, draft.setText);
  const { run, isPending, problem } = useAction();

  const left = sessions.filter(({ id }) => chosen.includes(id) && !hasHadIt(results[id]));
  const shells = left.filter(runsShell).map(({ id }) => id);
  const isReady = left.length > 0 && isFit(draft.text) && !isPending;
  const isUnderWay = Object.values(results).some(hasHadIt);
  const hasAll = agents.every((id) => chosen.includes(id));

  /** With `cleared`, it goes to that session alone. */
  async function send(when: "now" | "done", cleared?: string) {
    const recipients = cleared ? [cleared] : left.map(({ id }) => id);
    const news = await draft.send(recipients, when, shells, cleared ? [cleared] : []);
    setResults({ ...results, ...Object.fromEntries(news.map((result) => [result.session, result])) });
    news.forEach(showCleared);
    if (news.some(({ message }) => message) || left.some(({ id }) => !recipients.includes(id))) return;
    const unproven = news.filter(({ delivery }) => delivery === "unconfirmed");
    const caveat = unproven.length > 0 ? ` Unconfirmed for ${count(unproven)}, whose program gives no proof.` : "";
    setTimeout(
      notify({ kind: "info", text: `${when === "now" ? "Sent to" : "Queued for"} ${count(news)}.${caveat}` }),
      NOTICE_MS,
    );
    draft.clear();
    if (field.current) close();
  }

  function leave() {
    if (isUnderWay) draft.clear();
    close();
  }

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isReady) run(() => send("now"));
  }

  return (
    <Dialog.Root open onOpenChange={leave}>
      <Dialog.Overlay className="overlay">
        <Dialog.Content className="dialog tall popup prompt-dialog" aria-describedby={undefined} {...focusProps}>
          <Dialog.Title>Prompt several agents</Dialog.Title>
          <form onSubmit={submit} onKeyDown={submitOnChord}>
            <PromptField
              ref={field}
              label="Prompt"
              value={draft.text}
              readOnly={isPending || isUnderWay}
              onChange={draft.setText}
            />
            <div className="list-head">
              <span className="hint">To {count(left)}</span>
              {agents.length > 0 && (
                <button type="button" onClick={() => choose(hasAll ? [] : [...new Set([...chosen, ...agents])])}>
                  {hasAll ? "Choose none" : "Choose all agents"}
                </button>
              )}
            </div>
            <Recipients
              sessions={sessions}
              chosen={chosen}
              results={results}
              onChoose={choose}
              onClear={(id) => run(() => send("now", id))}
            />
            {left.some(({ status }) => isInTurn(status) && !status.request) && (
              <p className="hint">Sending now types into a turn that is still running. Queue waits for its end.</p>
            )}
            <footer>
              <Problem text={problem} />
              <Dialog.Close className="button">{isUnderWay ? "Close" : "Cancel"}</Dialog.Close>
              <button
                type="button"
                className="button"
                aria-disabled={!isReady}
                onClick={() => isReady && run(() => send("done"))}
              >
                {isUnderWay ? "Queue for the rest" : "Queue"}
              </button>
              <button type="submit" className="button primary" aria-disabled={!isReady}>
                {isPending ? "Sending…" : shells.length > 0 ? "Send and run" : "Send now"}
                <Keys keys={SUBMIT_KEYS} />
              </button>
            </footer>
          </form>
        </Dialog.Content>
      </Dialog.Overlay>
    </Dialog.Root>
  );
}
