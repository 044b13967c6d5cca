/** The git feature: a session's branch and changes, and worktrees. */
import { FolderGit2 } from "lucide-react";
import { commands, type Feature, hasModule, sessionFooterItems, sessionHeaderItems } from "#core";
import { showDialog } from "#core/ui";
import { cardItems } from "../canvas/registries";
import { openComposer } from "../launch/launch";
import { TASKS_MODULE } from "../tasks/tasks";
import { CardCheckout, CheckoutSummary } from "./CheckoutSummary";
import { SharedCheckout } from "./SharedCheckout";

export default {
  module: "git",
  registers: [
    sessionHeaderItems.item(CheckoutSummary, 10),
    sessionFooterItems.item(SharedCheckout, 40),
    cardItems.item(CardCheckout),
    commands.entries(
      {
        title: "New task in a worktree…",
        icon: FolderGit2,
        section: "Git",
        keywords: "session branch agent isolate",
        isOffered: () => hasModule(TASKS_MODULE),
        run: () => openComposer({ inWorktree: true }),
      },
      {
        title: "Worktrees…",
        icon: FolderGit2,
        section: "Git",
        keywords: "list remove delete clean branch",
        run: showWorktrees,
      },
    ),
  ],
} satisfies Feature;

function showWorktrees(): void {
  showDialog(import("./WorktreesDialog").then(({ WorktreesDialog }) => <WorktreesDialog />));
}
