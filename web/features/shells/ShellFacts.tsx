/** The rows that a shell adds to the details of its status. */
import type { Session } from "#core";
import { outcome } from "./shellStatus";

export function ShellFacts({ session: { shell } }: { session: Session }) {
  const { running, last } = shell ?? {};
  return (
    <>
      {running && (
        <>
          <dt>Command</dt>
          <dd>
            <CommandLine text={running.text} />
          </dd>
          <dt>Started</dt>
          <dd>{new Date(running.started_at).toLocaleString()}</dd>
        </>
      )}
      {shell && !running && !last && (
        <>
          <dt>Last command</dt>
          <dd>None yet</dd>
        </>
      )}
      {last && (
        <>
          <dt>Last command</dt>
          <dd>
            <CommandLine text={last.text} />
          </dd>
          <dt>Result</dt>
          <dd>
            {outcome(last)} after {formatDuration(Date.parse(last.ended_at) - Date.parse(last.started_at))}
          </dd>
        </>
      )}
    </>
  );
}

function CommandLine({ text }: { text: string | null }) {
  return text ? <code>{text}</code> : "A command whose text is not known";
}

function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 1) return "less than a second";
  if (minutes < 1) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
