/** Sends one prompt to several sessions, and shows the outcome for each. */
import { Check, ListEnd, TriangleAlert } from "lucide-react";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { counted, type PromptResult, type Session, toggled, useAction } from "#core";
import { Button, Form, KeyHint, Modal, notifyBriefly, Problem, type TypeAheadBuffer, useTypeAhead } from "#core/ui";
import { AgentIcon } from "../agents/AgentIcon";
import { ClearAndSend, showCleared, UNCONFIRMED } from "../input/ClearAndSend";
import { currentProject } from "../projects/projects";
import { SessionFolder } from "../sessions/SessionHeader";
import { allSessions, inOpeningOrder, isInTurn, runsShell, useSessionStore } from "../sessions/sessions";
import { StatusBadge } from "../status/StatusBadge";
import { isValidPrompt, PromptField, SUBMIT_KEYS, submitOnChord, usePromptDraft } from "./PromptField";

const NOTICE_MS = 4000;

/** Lists the possible recipients: the requested ones, then this project's, then the rest. */
function candidates(ids: string[]): Session[] {
  const rank = ({ id, project }: Session) => (ids.includes(id) ? 0 : project === currentProject().id ? 1 : 2);
  const sessions = inOpeningOrder(allSessions());
  return sessions.filter(({ sign_in }) => !sign_in).sort((a, b) => rank(a) - rank(b));
}

const count = (ids: unknown[]) => counted(ids.length, "session");

export function BroadcastDialog({ ids, typeAhead }: { ids: string[]; typeAhead: TypeAheadBuffer }) {
  const [listed] = useState(() => candidates(ids));
  const live = useSessionStore(({ sessions }) => sessions);
  const sessions = listed.flatMap(({ id }) => live[id] ?? []);
  // A shell is never chosen by default.
  const agents = sessions.filter((session) => !runsShell(session)).map(({ id }) => id);
  const [chosen, choose] = useState(() => agents.filter((id) => ids.includes(id)));
  const [results, setResults] = useState<Record<string, PromptResult>>({});
  const draft = usePromptDraft("many");
  const { field, close, focusProps } = useTypeAhead<HTMLTextAreaElement>(typeAhead, draft.replaceText);
  const { run, isPending, problem } = useAction();

  const left = sessions.filter(({ id }) => chosen.includes(id) && !wasDelivered(results[id]));
  const shells = left.filter(runsShell).map(({ id }) => id);
  const isReady = left.length > 0 && isValidPrompt(draft.text) && !isPending;
  const isUnderWay = Object.values(results).some(wasDelivered);
  const hasAll = agents.every((id) => chosen.includes(id));

  /** Sends the prompt. With `cleared`, it clears that session's input box and goes there alone. */
  async function send(when: "now" | "done", cleared?: string) {
    const recipients = cleared ? [cleared] : left.map(({ id }) => id);
    const outcomes = await draft.send(recipients, when, shells, cleared ? [cleared] : []);
    setResults({ ...results, ...Object.fromEntries(outcomes.map((result) => [result.session, result])) });
    outcomes.forEach(showCleared);
    if (outcomes.some(({ message }) => message) || left.some(({ id }) => !recipients.includes(id))) return;
    const unproven = outcomes.filter(({ delivery }) => delivery === "unconfirmed");
    const caveat = unproven.length > 0 ? ` Unconfirmed for ${count(unproven)}, whose program can’t confirm it.` : "";
    const text = `${when === "now" ? "Sent to" : "Queued for"} ${count(outcomes)}.${caveat}`;
    notifyBriefly({ kind: "info", text }, NOTICE_MS);
    draft.clear();
    if (field.current) close();
  }

  function leave() {
    // The text stays while a session still lacks it.
    if (isUnderWay && left.length === 0) draft.clear();
    close();
  }

  function submit() {
    if (isReady) run(() => send("now"));
  }

  return (
    <Modal title="Prompt several agents" isTall className="prompt-dialog" onClose={leave} {...focusProps}>
      <Form onSubmit={submit} onKeyDown={submitOnChord}>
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
          <Button aria-disabled={!isReady} onClick={() => isReady && run(() => send("done"))}>
            {isUnderWay ? "Queue for the rest" : "Queue"}
          </Button>
          <Button type="submit" variant="primary" aria-disabled={!isReady}>
            {isPending ? "Sending…" : shells.length > 0 ? "Send and run" : "Send now"}
            <KeyHint keys={SUBMIT_KEYS} />
          </Button>
        </footer>
      </Form>
    </Modal>
  );
}

interface Props {
  sessions: Session[];
  chosen: string[];
  results: Record<string, PromptResult>;
  onChoose(ids: string[]): void;
  onClear(id: string): void;
}

const wasDelivered = (result: PromptResult | undefined) => result !== undefined && result.outcome !== "refused";

function Recipients({ sessions, chosen, results, onChoose, onClear }: Props) {
  return (
    <ul className="prompt-rows boxed-list recipients" aria-label="Recipients">
      {sessions.map((session) => {
        const { id, title } = session;
        const result = results[id];
        return (
          <li key={id} aria-label={title}>
            <label className="line">
              <input
                type="checkbox"
                aria-label={title}
                checked={chosen.includes(id) || wasDelivered(result)}
                disabled={wasDelivered(result)}
                onChange={() => onChoose(toggled(chosen, id))}
              />
              <AgentIcon id={session.agent} machine={session.machine} />
              <span className="name truncate">{title}</span>
              <SessionFolder session={session} />
              <StatusBadge session={session} />
            </label>
            {result && <Outcome result={result} onClear={() => onClear(id)} />}
            {chosen.includes(id) && runsShell(session) && !wasDelivered(result) && (
              <p className="outcome" data-outcome="unsure" role="alert">
                <TriangleAlert size={13} /> This is a shell. The prompt will run in it as a command.
              </p>
            )}
          </li>
        );
      })}
    </ul>
  );
}

function Outcome({ result: { outcome, message, code, delivery }, onClear }: { result: PromptResult; onClear(): void }) {
  const Icon = { sent: Check, queued: ListEnd, refused: TriangleAlert, unsure: TriangleAlert }[outcome];
  const sent = delivery === "unconfirmed" ? UNCONFIRMED : "Sent";
  const words = { sent, queued: "Queued", refused: `Not sent. ${message}`, unsure: message }[outcome];
  return (
    <p className="outcome" data-outcome={outcome} role="status">
      <Icon size={13} /> <span>{words}</span>
      <ClearAndSend code={code} onClick={onClear} />
    </p>
  );
}
