/** The launch feature: starting a task or a session from the composer, an empty project, a preset or the palette. */
import "./launch.css";
import "./composer.css";
import { Play, Plus, SquareTerminal } from "lucide-react";
import {
  type Agent,
  type Command,
  commands,
  dynamicCommands,
  type Feature,
  pageOverlays,
  sessionCommands,
  shortenPath,
  sidebarHeaderItems,
  sidebarItems,
} from "#core";
import { Button, keepFocus, notify, showError, startNode, useIsPhone } from "#core/ui";
import { catalogOf, isMissing, isShell, refreshCatalogOf } from "../agents/catalog";
import { emptyCanvasItems } from "../canvas/registries";
import { homeOf } from "../machines";
import { currentProject } from "../projects/projects";
import { useSessionStore } from "../sessions/sessions";
import { draftEditors } from "../tasks/actions";
import { useTaskStore } from "../tasks/tasks";
import { currentPlace, isInWorkspace } from "../workspace/navigation";
import { type Place, placeOf } from "../workspace/places";
import { workspaceButtons } from "../workspace/registries";
import { Composer } from "./Composer";
import { EmptyState } from "./EmptyState";
import { loadSavedDraft } from "./editDraft";
import { launch, openComposer, openSession, rememberLaunch } from "./launch";
import { launchPreset, PresetList } from "./presets";

const SHELL_KEYS = "ctrl+shift+s";

function NewButton() {
  return (
    <Button
      aria-label="New task or session"
      title="New task or session (Ctrl+Shift+Enter)"
      onClick={() => openComposer()}
    >
      <Plus size={14} />
      New
    </Button>
  );
}

function WorkspaceButtons({ place }: { place: Place }) {
  const folder = shortenPath(place.folder, homeOf(place.machine));
  return (
    <>
      <Button
        aria-label="New shell here"
        title="New shell here (Ctrl+Shift+S)"
        onMouseDown={keepFocus}
        onClick={() => startShell(place)}
      >
        <Plus size={13} /> Shell
      </Button>
      <Button
        aria-label="New agent here"
        title="New agent here"
        onClick={() => openComposer({ project: place.project, folder })}
      >
        <Plus size={13} /> Agent
      </Button>
    </>
  );
}

/** A phone has no canvas, so while its list is empty it shows the empty state, presets included. */
function useIsEmptyPhone(): boolean {
  const hasSessions = useSessionStore(({ sessions }) => Object.keys(sessions).length > 0);
  const hasTasks = useTaskStore(({ tasks }) => Object.keys(tasks).length > 0);
  return useIsPhone() && !hasSessions && !hasTasks;
}

function projectPlace(): Place {
  const { id, machine, folder } = currentProject();
  return { project: id, machine, folder, isCheckout: false };
}

function startShell({ project, machine, folder }: Place): void {
  async function start() {
    if (!catalogOf(machine).agents) await refreshCatalogOf(machine);
    const shells = catalogOf(machine).agents?.filter((agent) => isShell(agent) && !isMissing(agent));
    const shell = shells?.find(({ id }) => id === "shell") ?? shells?.[0];
    if (!shell) throw new Error("No shell is enabled. See Settings.");
    return openSession({ agent: shell.id, cwd: folder, project });
  }
  startNode(start).catch(showError);
}

/** A shell starts in the checkout that the user is in. An agent would share it, so it does only from a workspace. */
function placeFor(agent: Agent): Place {
  const place = currentPlace();
  return place && (isInWorkspace() || (isShell(agent) && place.isCheckout)) ? place : projectPlace();
}

function startCommand(label: string, detail: string, start: () => Promise<unknown>): Command {
  function run() {
    const dismiss = notify({ kind: "info", text: `Starting ${label}…` });
    start().catch(showError).finally(dismiss);
  }
  return { title: `Start ${label}`, icon: Play, section: "Session", keywords: `new launch ${detail}`, detail, run };
}

function startCommands(): Command[] {
  const { agents, presets } = catalogOf();
  const shorten = (path: string) => shortenPath(path, homeOf(currentProject().machine));

  function startAgent(agent: Agent): Command {
    const { project, folder } = placeFor(agent);
    const remember = () => rememberLaunch(currentProject(), agent.id, null);
    return startCommand(agent.label, shorten(folder), () =>
      launch({ agent: agent.id, cwd: folder, project }).then(remember),
    );
  }

  return [
    ...(agents?.filter((agent) => !isMissing(agent)).map(startAgent) ?? []),
    ...presets.map((each) => startCommand(each.label, `Preset · ${shorten(each.cwd)}`, () => launchPreset(each))),
  ];
}

export default {
  registers: [
    pageOverlays.item(Composer, 10),
    emptyCanvasItems.item(EmptyState),
    sidebarHeaderItems.item(NewButton),
    sidebarItems.item(() => useIsEmptyPhone() && <EmptyState />, 30),
    sidebarItems.item(() => !useIsEmptyPhone() && <PresetList isCollapsible />, 50),
    draftEditors.entries({ load: loadSavedDraft }),
    workspaceButtons.item(WorkspaceButtons),
    dynamicCommands.entries({ list: startCommands, order: -2 }),
    sessionCommands.entries({
      title: "New shell here",
      icon: SquareTerminal,
      section: "Go",
      order: 2,
      generalKeys: SHELL_KEYS,
      run: (session) => startShell(placeOf(session)),
    }),
    commands.entries(
      {
        title: "New task or session",
        icon: Plus,
        section: "Session",
        keywords: "composer prompt start launch",
        keys: "ctrl+shift+enter",
        scope: "anywhere",
        run: () => openComposer(),
      },
      {
        title: "New shell here",
        icon: SquareTerminal,
        section: "Session",
        keywords: "terminal checkout",
        keys: SHELL_KEYS,
        scope: "anywhere",
        run: () => startShell(currentPlace() ?? projectPlace()),
      },
    ),
  ],
} satisfies Feature;
