/** The notes feature: Markdown notes on the canvas. */
import "./notes.css";
import { Pencil, StickyNote } from "lucide-react";
import { api, bodyOf, commands, type Feature, goToNode, nodeKinds, phoneScreens, sidebarItems } from "#core";
import { IconButton, lazyComponent } from "#core/ui";
import { hasCanvas } from "../canvas/camera";
import { addNode } from "../canvas/edits";
import { toolbarButtons } from "../canvas/registries";
import { findNode } from "../canvas/store";
import { currentProject } from "../projects/projects";
import { editNote, resumeSaving } from "./editing";
import { NoteList, NoteScreen } from "./phoneNotes";

function addNote(): void {
  const body = { kind: "note", project: currentProject().id, text: "" } as const;
  addNode(
    async () => (await Promise.all([bodyOf(api.POST("/api/canvas/nodes", { body })), NoteBody.preload()]))[0],
    ({ id }) => {
      goToNode(id);
      editNote(id);
    },
  );
}

const NoteBody = lazyComponent(async () => (await import("./NoteView")).NoteView);

export default {
  registers: [
    nodeKinds.entries({
      kind: "note",
      icon: StickyNote,
      Body: NoteBody,
      HeaderButtons: ({ node }) => <IconButton icon={Pencil} label="Edit note" onClick={() => editNote(node.id)} />,
      onEnter: editNote,
    }),
    toolbarButtons.item(() => <IconButton icon={StickyNote} label="New note" onClick={addNote} />),
    commands.entries({
      title: "New note",
      icon: StickyNote,
      section: "Canvas",
      order: -1,
      keys: "n",
      isOffered: hasCanvas,
      run: addNote,
    }),
    sidebarItems.item(NoteList, 40),
    phoneScreens.entries({ shows: (id) => findNode(id)?.kind === "note", Screen: NoteScreen }),
  ],
  onMessage: { hello: resumeSaving },
} satisfies Feature;
