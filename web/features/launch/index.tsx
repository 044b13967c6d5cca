/** The launch feature: starting a session from the dialog, an empty project, a preset or the palette. */
import "./launch.css";
import { Play, Plus } from "lucide-react";
import {
  type Command,
  commands,
  dynamicCommands,
  type Feature,
  pageOverlays,
  shortenPath,
  sidebarHeaderItems,
  sidebarItems,
} from "#core";
import { Button, notify, showError, useIsPhone } from "#core/ui";
import { catalogOf, isMissing } from "../agents/catalog";
import { emptyCanvasItems } from "../canvas/registries";
import { homeOf } from "../machines";
import { currentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { EmptyState } from "./EmptyState";
import { LaunchDialog } from "./LaunchDialog";
import { launch, openLaunchDialog } from "./launch";
import { launchPreset, PresetList } from "./presets";

const openDialog = () => openLaunchDialog();

function NewSessionButton() {
  return (
    <Button aria-label="New session" title="New session (Ctrl+Shift+Enter)" onClick={openDialog}>
      <Plus size={14} />
      New
    </Button>
  );
}

/** A phone has no canvas, so while there are no sessions its sidebar shows the empty state, presets included. */
function useIsEmptyPhone(): boolean {
  const hasSessions = useSessionStore(({ sessions }) => Object.keys(sessions).length > 0);
  return useIsPhone() && !hasSessions;
}

function startCommand(label: string, detail: string, start: () => Promise<void>): Command {
  function run() {
    const dismiss = notify({ kind: "info", text: `Starting ${label}…` });
    start().catch(showError).finally(dismiss);
  }
  return { title: `Start ${label}`, icon: Play, section: "Session", keywords: `new launch ${detail}`, detail, run };
}

function startCommands(): Command[] {
  const { agents, presets } = catalogOf();
  const { folder, machine } = currentProject();
  const shorten = (path: string) => shortenPath(path, homeOf(machine));
  const installed = agents?.filter((agent) => !isMissing(agent)) ?? [];
  return [
    ...installed.map(({ id, label }) => startCommand(label, shorten(folder), () => launch({ agent: id, cwd: folder }))),
    ...presets.map(({ id, label, cwd }) => startCommand(label, `Preset · ${shorten(cwd)}`, () => launchPreset(id))),
  ];
}

export default {
  registers: [
    pageOverlays.item(LaunchDialog, 10),
    emptyCanvasItems.item(EmptyState),
    sidebarHeaderItems.item(NewSessionButton),
    sidebarItems.item(() => useIsEmptyPhone() && <EmptyState />, 30),
    sidebarItems.item(() => !useIsEmptyPhone() && <PresetList />, 50),
    dynamicCommands.entries({ list: startCommands, order: -2 }),
    commands.entries({
      title: "New session",
      icon: Plus,
      section: "Session",
      keys: "ctrl+shift+enter",
      scope: "anywhere",
      run: openDialog,
    }),
  ],
} satisfies Feature;
