import { Check, ListEnd, TriangleAlert } from "lucide-react";
import type { Session } from "../api/types";
import { AgentIcon } from "../launch/AgentIcon";
import { Folder } from "../sessions/Detail";
import { StatusBadge } from "../status/StatusBadge";
import { ClearAndSend, UNCONFIRMED } from "./ClearAndSend";
import { runsShell } from "./store";
import type { Result } from "./useDraft";

interface Props {
  sessions: Session[];
  chosen: string[];
  results: Record<string, Result>;
  onChoose(ids: string[]): void;
  onClear(id: string): void;
}

export const hasHadIt = (result: Result | undefined) => result !== undefined && result.outcome !== "refused";

export function Recipients({ sessions, chosen, results, onChoose, onClear }: Props) {
  const toggle = (id: string) => onChoose(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id]);
  return (
    <ul className="prompt-rows recipients" aria-label="Recipients">
      {sessions.map((session) => {
        const { id, title } = session;
        const result = results[id];
        return (
          <li key={id} aria-label={title}>
            <label>
              <input
                type="checkbox"
                aria-label={title}
                checked={chosen.includes(id) || hasHadIt(result)}
                disabled={hasHadIt(result)}
                onChange={() => toggle(id)}
              />
              <AgentIcon id={session.agent} machine={session.machine} />
              <span className="name truncate">{title}</span>
              <Folder session={session} />
              <StatusBadge session={session} />
            </label>
            {result && <Outcome result={result} onClear={() => onClear(id)} />}
            {chosen.includes(id) && runsShell(session) && !hasHadIt(result) && (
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

function Outcome({ result: { outcome, message, code, delivery }, onClear }: { result: Result; onClear(): void }) {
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
