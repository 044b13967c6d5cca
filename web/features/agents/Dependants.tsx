/** Asks before an agent or an account goes, and names the sessions and presets that need it. */
import { useQuery } from "@tanstack/react-query";
import { AlertDialog } from "radix-ui";
import { api, bodyOf, useAction } from "#core";
import { Button, Problem, useFocusReturn } from "#core/ui";
import { byIdOn, useCurrentProject } from "../projects/projects";

const KINDS = {
  running: "Running",
  parked: "Parked",
  stopped: "Stopped",
  closed: "Recently closed",
  preset: "Preset",
  draft: "Draft",
};

/** A longer list may scroll, and not every browser shows that. */
const ROWS_IN_VIEW = 4;

export async function dependantsOf(kind: "agent" | "account", id: string) {
  const path = kind === "agent" ? "/api/agents/{id}/dependants" : "/api/accounts/{id}/dependants";
  return (await bodyOf(api.GET(path, byIdOn(id)))).dependants;
}

interface Props {
  kind: "agent" | "account";
  id: string;
  question: string;
  warning: string;
  /** What becomes of the sessions and presets that are listed. */
  consequence: string;
  /** The confirm button's label, before and after the click. */
  verb: string;
  progress: string;
  onConfirm(): Promise<unknown>;
  onClose(): void;
}

export function DependantsDialog({ kind, id, onConfirm, onClose, ...words }: Props) {
  const { machine } = useCurrentProject();
  const { data, error } = useQuery({
    queryKey: ["dependants", machine, kind, id],
    queryFn: () => dependantsOf(kind, id),
    gcTime: 0,
  });
  const { run, isPending, problem } = useAction();
  return (
    <AlertDialog.Root open onOpenChange={onClose}>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="overlay" />
        <AlertDialog.Content className="dialog popup" {...useFocusReturn()}>
          <AlertDialog.Title>{words.question}</AlertDialog.Title>
          <AlertDialog.Description>{words.warning}</AlertDialog.Description>
          {!data && !error && <p className="hint">Looking for sessions and presets that need it…</p>}
          {data?.length === 0 && <p className="hint">No session or preset needs it.</p>}
          {data && data.length > 0 && (
            <>
              <p>{words.consequence}</p>
              {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it can scroll */}
              <ul className="dependants boxed-list" tabIndex={0} aria-label="What needs it">
                {data.map((each) => (
                  <li key={each.id} className="spread">
                    <span className="truncate">{each.title}</span>
                    <span className="hint">{KINDS[each.kind]}</span>
                  </li>
                ))}
              </ul>
              {data.length > ROWS_IN_VIEW && <p className="hint">{data.length} in all.</p>}
            </>
          )}
          <Problem text={problem ?? error?.message ?? null} />
          <footer>
            <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
            <Button variant="destructive" disabled={!data} onClick={() => run(() => onConfirm().then(onClose))}>
              {isPending ? words.progress : words.verb}
            </Button>
          </footer>
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

/** The options of a deletion that the user has confirmed in that dialog. */
export function forced(id: string) {
  const { path, query } = byIdOn(id).params;
  return { params: { path, query: { ...query, force: true } } };
}
