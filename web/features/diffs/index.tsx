/** The diffs feature: reviewing a checkout's changes, and sending comments on them to an agent. */
import { ArrowDown, ArrowUp, ChevronsDownUp, FileDiff, GitCompare, MessageSquare, Send } from "lucide-react";
import {
  api,
  bodyOf,
  type CanvasNode,
  type Command,
  commands,
  type Feature,
  goToNode,
  nodeKinds,
  type Session,
  sessionCommands,
  useHasModule,
} from "#core";
import { lazyComponent, showDialog, showError, startNode } from "#core/ui";
import { hasCanvas } from "../canvas/camera";
import { checkouts } from "../checkouts";
import { CardCheckout, checkoutViewers } from "../git/CheckoutSummary";
import { useSession } from "../sessions/sessions";
import { activeDiff, DIFF_KEYS, type DiffAction } from "./actions";

/** Goes to the session's diff, opening one if needed. A phone shows it full screen. */
function showChanges(session: Pick<Session, "id">): void {
  const open = () => bodyOf(api.POST("/api/diffs", { body: { session: session.id } }));
  const show = (node: CanvasNode) =>
    showDialog(import("./DiffView").then(({ DiffScreen }) => <DiffScreen opened={node} />));
  if (hasCanvas())
    startNode(
      async () => (await open()).id,
      (id) => goToNode(id, { toRead: true }),
    ).catch(showError);
  else open().then(show, showError);
}

function inDiff(action: DiffAction, title: string, icon: Command["icon"]): Command {
  return {
    title,
    icon,
    section: "Git",
    keywords: "diff review",
    keys: DIFF_KEYS[action],
    isOffered: () => activeDiff() !== undefined,
    run: () => activeDiff()?.[action](),
  };
}

const LazyDiffView = lazyComponent(async () => (await import("./DiffView")).DiffView);

function DiffBody({ node }: { node: CanvasNode }) {
  if (!useHasModule("diffs")) return <p className="muted">Diffs are disabled in the server’s config.</p>;
  return <LazyDiffView node={node} />;
}

function DiffCardLine({ node: { settings } }: { node: CanvasNode }) {
  const session = useSession(settings.session ?? null);
  // The session may have left the checkout that the diff shows.
  const isThere = checkouts.use((all) => all[session?.id ?? ""]?.root === settings.folder);
  if (!session || !isThere) return null;
  return (
    <span className="line">
      <CardCheckout session={session} />
    </span>
  );
}

export default {
  module: "diffs",
  registers: [
    nodeKinds.entries({ kind: "diff", icon: FileDiff, Body: DiffBody, CardLine: DiffCardLine }),
    checkoutViewers.entries({ show: showChanges }),
    commands.entries(
      inDiff("next", "Next changed file", ArrowDown),
      inDiff("previous", "Previous changed file", ArrowUp),
      inDiff("toggle", "Open or close the changed file", ChevronsDownUp),
      inDiff("comment", "Comment on a line", MessageSquare),
      inDiff("send", "Send comments to an agent", Send),
      inDiff("compare", "Switch between HEAD and the base branch", GitCompare),
    ),
    sessionCommands.entries({
      title: "Show changes",
      icon: FileDiff,
      section: "Git",
      keywords: "diff review comment",
      isOffered: ({ id }) => id in checkouts.get(),
      run: showChanges,
    }),
  ],
} satisfies Feature;
