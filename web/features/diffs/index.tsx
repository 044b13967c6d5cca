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
import { isPhone, lazyComponent, showDialog, showError, startNode } from "#core/ui";
import { checkouts } from "../checkouts";
import { CardCheckout, checkoutViewers } from "../git/CheckoutSummary";
import { activeSession, useSession } from "../sessions/sessions";
import { currentPlace, isInWorkspace, showTool, showWorkspaceOf } from "../workspace/navigation";
import { workspaceTools } from "../workspace/registries";
import { activeDiff, DIFF_KEYS, type DiffAction } from "./actions";

const CHANGES = "changes";
const KEYS = "ctrl+shift+d";

const openNode = ({ id }: Session) => bodyOf(api.POST("/api/diffs", { body: { session: id } }));

/** Shows a session's changes beside it in its workspace. A phone shows them full screen. */
function showChanges(session: Session): void {
  const show = (node: CanvasNode) =>
    showDialog(import("./DiffView").then(({ DiffScreen }) => <DiffScreen opened={node} />));
  if (isPhone()) openNode(session).then(show, showError);
  else showWorkspaceOf(session, CHANGES);
}

function showCurrentChanges(): void {
  const session = activeSession();
  if (isInWorkspace() && currentPlace()?.isCheckout) showTool(CHANGES);
  else if (session) showChanges(session);
}

/** Goes to the session's diff node, opening one if needed. */
function showOnCanvas(session: Session): void {
  startNode(
    async () => (await openNode(session)).id,
    (id) => goToNode(id, { toRead: true }),
  ).catch(showError);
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
    workspaceTools.entries({
      id: CHANGES,
      label: "Changes",
      icon: FileDiff,
      isOffered: ({ isCheckout }) => isCheckout,
      Body: lazyComponent(async () => (await import("./CheckoutDiff")).CheckoutDiff),
    }),
    commands.entries(
      {
        title: "Show changes",
        icon: FileDiff,
        section: "Go",
        keywords: "diff review comment",
        keys: KEYS,
        scope: "anywhere",
        isOffered: () => currentPlace()?.isCheckout || (activeSession()?.id ?? "") in checkouts.get(),
        run: showCurrentChanges,
      },
      inDiff("next", "Next changed file", ArrowDown),
      inDiff("previous", "Previous changed file", ArrowUp),
      inDiff("toggle", "Open or close the changed file", ChevronsDownUp),
      inDiff("comment", "Comment on a line", MessageSquare),
      inDiff("send", "Send comments to an agent", Send),
      inDiff("compare", "Switch between HEAD and the base branch", GitCompare),
    ),
    sessionCommands.entries(
      {
        title: "Show changes",
        icon: FileDiff,
        section: "Go",
        order: 1,
        generalKeys: KEYS,
        isOffered: ({ id }) => id in checkouts.get(),
        run: showChanges,
      },
      {
        title: "Put its diff on the canvas",
        icon: FileDiff,
        section: "Session",
        order: 1,
        keywords: "changes review",
        isOffered: ({ id }) => id in checkouts.get() && !isPhone(),
        run: showOnCanvas,
      },
    ),
  ],
} satisfies Feature;
