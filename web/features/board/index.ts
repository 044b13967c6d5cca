/** The board feature: all tasks by state, across projects. */
import { Kanban } from "lucide-react";
import { commands, type Feature, mainViews, showView, useView } from "#core";
import { isPhone, lazyView } from "#core/ui";
import { returnToCanvas } from "../canvas/camera";
import { TASKS_MODULE } from "../tasks/tasks";
import { openWorkspace, WORKSPACE } from "../workspace/navigation";

const BOARD = "board";
const KEYS = "ctrl+shift+b";

const View = lazyView(async () => (await import("./Board")).Board);

let cameFrom: string | undefined;

function open(): void {
  cameFrom = useView.getState();
  showView(BOARD);
}

function toggle(): void {
  if (useView.getState() !== BOARD) open();
  else if (cameFrom === WORKSPACE) openWorkspace();
  else returnToCanvas();
}

export default {
  module: TASKS_MODULE,
  registers: [
    mainViews.entries({ name: BOARD, label: "Board", icon: Kanban, keys: KEYS, View, open }),
    commands.entries({
      title: "Open the board, or go back",
      icon: Kanban,
      section: "Go",
      keywords: "tasks kanban archived",
      keys: KEYS,
      scope: "anywhere",
      isOffered: () => !isPhone(),
      run: toggle,
    }),
  ],
} satisfies Feature;
