/** Opens the worktrees dialog. */

import { showDialog } from "../../core/ui";
import { setLaunchDialogOpen } from "../launch/launch";

export function showWorktrees(): void {
  setLaunchDialogOpen(false);
  showDialog(import("./WorktreesDialog").then(({ WorktreesDialog }) => <WorktreesDialog />));
}
