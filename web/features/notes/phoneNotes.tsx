/** Notes on a phone: a list in the sidebar, and a screen for reading one and ticking its tasks. */
import { ChevronLeft, StickyNote } from "lucide-react";
import { useShallow } from "zustand/react/shallow";
import { activate, type CanvasNode, type PhoneScreenProps } from "#core";
import { IconButton, lazyComponent, useIsPhone } from "#core/ui";
import { useNode, useNodeStore } from "../canvas/store";
import { useCurrentProject } from "../projects/projects";

const LazyNotePage = lazyComponent<{ node: CanvasNode }>(
  async () => (await import("./NoteText")).NotePage,
  ({ node }) => <p className="pre-wrap">{node.text}</p>,
);

function nameOf({ title, text }: CanvasNode): string {
  return title || text.match(/[^\s#>*-].*/)?.[0] || "Empty note";
}

export function NoteList() {
  const { id: project } = useCurrentProject();
  const notes = useNodeStore(
    useShallow(({ nodesById }) =>
      Object.values(nodesById).filter((node) => node.kind === "note" && node.project === project),
    ),
  );
  if (!useIsPhone() || notes.length === 0) return null;
  return (
    <details className="note-list">
      <summary className="overline">Notes {notes.length}</summary>
      {notes.map((note) => (
        <button key={note.id} className="line" type="button" onClick={() => activate(note.id)}>
          <StickyNote size={15} className="muted" />
          <span className="truncate">{nameOf(note)}</span>
        </button>
      ))}
    </details>
  );
}

export function NoteScreen({ id, onBack }: PhoneScreenProps) {
  const note = useNode(id);
  if (!note) return null;
  return (
    <section className="phone-note column">
      <header className="row">
        <IconButton icon={ChevronLeft} label="Back to sessions" onClick={onBack} />
        <h2 className="truncate">{note.title || "Note"}</h2>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <article tabIndex={0}>
        <LazyNotePage node={note} />
      </article>
    </section>
  );
}
