/** The git feature: a session's branch and changes, and worktrees. */
import { FolderGit2 } from "lucide-react";
import { commands, type Feature, sessionFooterItems, sessionHeaderItems } from "#core";
import { lazyComponent, Problem, showDialog } from "#core/ui";
import { cardItems } from "../canvas/registries";
import { worktreePickers } from "../launch/LaunchDialog";
import { closeLaunchDialog, openLaunchDialog } from "../launch/launch";
import { CardCheckout, CheckoutSummary } from "./CheckoutSummary";
import { SharedCheckout } from "./SharedCheckout";

const LazyWorktreeSection = lazyComponent(
  async () => (await import("./WorktreeSection")).WorktreeSection,
  ({ hasFailed }) =>
    hasFailed ? (
      <Problem text="The worktree options could not be loaded. Reload the page." />
    ) : (
      <div className="worktree-placeholder" />
    ),
);

export default {
  module: "git",
  registers: [
    sessionHeaderItems.item(CheckoutSummary, 10),
    sessionFooterItems.item(SharedCheckout, 40),
    cardItems.item(CardCheckout),
    worktreePickers.item(LazyWorktreeSection),
    commands.entries(
      {
        title: "New session in a worktree…",
        icon: FolderGit2,
        section: "Git",
        keywords: "branch agent isolate",
        run: () => openLaunchDialog({ inWorktree: true }),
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

export function showWorktrees(): void {
  closeLaunchDialog();
  showDialog(import("./WorktreesDialog").then(({ WorktreesDialog }) => <WorktreesDialog />));
}
