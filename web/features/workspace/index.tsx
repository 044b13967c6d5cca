/** The workspace feature: one checkout's sessions and tools, side by side at full size. */
import { ArrowLeftToLine, ArrowRightToLine, Columns2, Maximize2, PanelTop } from "lucide-react";
import {
  commands,
  type Feature,
  mainViews,
  pageOverlays,
  type Session,
  sessionCommands,
  useFocus,
  useView,
} from "#core";
import { IconButton, isPhone, lazyView } from "#core/ui";
import { returnToCanvas } from "../canvas/camera";
import { sessionButtons } from "../canvas/registries";
import { useNodeStore } from "../canvas/store";
import { useSessionStore } from "../sessions/sessions";
import { attemptViewers } from "../tasks/actions";
import {
  currentPlace,
  followReveal,
  isInWorkspace,
  openWorkspace,
  showAttempt,
  showWorkspaceOf,
  WORKSPACE,
} from "./navigation";
import { placeOf } from "./places";
import { shownPanes } from "./registries";
import { PaneSizes } from "./sizes";

const KEYS = "ctrl+shift+o";

const View = lazyView(async () => (await import("./WorkspaceView")).WorkspaceView);

function WorkspaceButton({ session }: { session: Session }) {
  return (
    <IconButton
      icon={Columns2}
      label="Open workspace"
      title="Open workspace (Ctrl+Shift+O)"
      onClick={() => showWorkspaceOf(session)}
    />
  );
}

const focusLabel = () => shownPanes.current?.focusLabel();

const IN_WORKSPACE = { section: "Workspace", scope: "anywhere", view: WORKSPACE } as const;

export default {
  registers: [
    mainViews.entries({
      name: WORKSPACE,
      label: "Workspace",
      icon: Columns2,
      keys: KEYS,
      View,
      open: openWorkspace,
      recoverFocus: focusLabel,
    }),
    pageOverlays.item(PaneSizes),
    sessionButtons.item(WorkspaceButton),
    attemptViewers.entries({ show: showAttempt }),
    sessionCommands.entries({
      title: "Open workspace",
      icon: Columns2,
      section: "Go",
      generalKeys: KEYS,
      isOffered: (session) => !isPhone() && !(isInWorkspace() && currentPlace()?.folder === placeOf(session).folder),
      run: (session) => showWorkspaceOf(session),
    }),
    commands.entries(
      {
        title: "Open the workspace, or go back",
        icon: Columns2,
        section: "Go",
        keywords: "canvas panes split checkout",
        keys: KEYS,
        scope: "anywhere",
        isOffered: () => !isPhone(),
        run: () => (useView.getState() === WORKSPACE ? returnToCanvas() : openWorkspace()),
      },
      {
        ...IN_WORKSPACE,
        title: "Next tab",
        icon: ArrowRightToLine,
        keys: "ctrl+shift+]",
        run: () => shownPanes.current?.step(1),
      },
      {
        ...IN_WORKSPACE,
        title: "Previous tab",
        icon: ArrowLeftToLine,
        keys: "ctrl+shift+[",
        run: () => shownPanes.current?.step(-1),
      },
      {
        ...IN_WORKSPACE,
        title: "Go to the tab’s name",
        icon: PanelTop,
        keywords: "move resize pane",
        keys: "ctrl+shift+y",
        run: focusLabel,
      },
      {
        ...IN_WORKSPACE,
        title: "Maximise the pane, or show all",
        icon: Maximize2,
        keywords: "maximize zoom restore",
        keys: "ctrl+shift+x",
        run: () => shownPanes.current?.toggleMaximised(),
      },
    ),
  ],
  start() {
    // The node that is asked for may not have arrived yet.
    for (const store of [useFocus, useSessionStore, useNodeStore]) store.subscribe(followReveal);
  },
} satisfies Feature;
