/** Sends layout changes to the server. Each is one step in this tab's undo history. */
import { ApiError, api, bodyOf, byId, type CanvasNode, focusContent, selectNodes, startRenaming } from "#core";
import { notifyBriefly, showError, startNode } from "#core/ui";
import { currentMachine, currentProject, onMachine, showProject } from "../projects/projects";
import { titlesSaved } from "../sessions/EditableTitle";
import { areaInView, fitAll, keepInView } from "./camera";
import { boxAround, overlaps } from "./geometry";
import { findNode, type PendingBoxes, projectNodes, putNode, useCanvas, useNodeStore } from "./store";

const UNDO_NOTICE_MS = 2500;
/** Key presses closer together than this make one step. */
const BURST_MS = 300;

/** The last request per machine, so that a silent machine holds up no other. */
const lastRequests = new Map<string, Promise<unknown>>();
/** The slow edits that are under way on each machine. */
const slowEdits = new Map<string, Promise<unknown>>();
let burst: { changes: PendingBoxes; timer: ReturnType<typeof setTimeout> } | undefined;

/** Sends edits one at a time, or an undo could overtake the edit that it is meant for. */
function inTurn<Reply>(request: () => Promise<Reply>, machine = currentMachine()): Promise<Reply> {
  endBurst();
  const reply = (lastRequests.get(machine) ?? Promise.resolve()).then(request);
  lastRequests.set(
    machine,
    reply.catch(() => {}),
  );
  return reply;
}

/** Sends an edit in its turn, and shows its error. */
export function enqueueEdit(request: () => Promise<unknown>, machine?: string): Promise<unknown> {
  return inTurn(request, machine).catch(showError);
}

/** Starts an edit in its turn. It may take seconds, so only an undo waits for its end. */
export function enqueueSlowEdit(request: () => Promise<unknown>): void {
  const machine = currentMachine();
  enqueueEdit(async () => {
    const [earlier, reply] = [slowEdits.get(machine), request().catch(showError)];
    slowEdits.set(
      machine,
      reply.then(() => earlier),
    );
  });
}

/** Adds a node in its turn among the edits, and holds what is typed meanwhile for it. */
export function addNode(add: () => Promise<CanvasNode>, go: (node: CanvasNode) => void): void {
  let node: CanvasNode;
  async function start() {
    node = await inTurn(add);
    return node.id;
  }
  startNode(start, () => go(node)).catch(showError);
}

/** Stores a reply's nodes, except those that the socket has updated meanwhile, which may be newer. */
async function applyReply(request: Promise<{ nodes: CanvasNode[] }>): Promise<CanvasNode[]> {
  const before = useNodeStore.getState().nodesById;
  const { nodes } = await request;
  for (const node of nodes) if (findNode(node.id) === before[node.id]) putNode(node);
  return nodes;
}

function merged(pendingBoxes: PendingBoxes, changes: PendingBoxes): PendingBoxes {
  const entries = Object.entries(changes).map(([id, change]) => [id, { ...pendingBoxes[id], ...change }]);
  return { ...pendingBoxes, ...Object.fromEntries(entries) };
}

export function previewBoxes(changes: PendingBoxes): void {
  useCanvas.setState(({ pendingBoxes }) => ({ pendingBoxes: merged(pendingBoxes, changes) }));
}

export function saveBoxesSoon(changes: PendingBoxes): void {
  previewBoxes(changes);
  clearTimeout(burst?.timer);
  burst = { changes: merged(burst?.changes ?? {}, changes), timer: setTimeout(endBurst, BURST_MS) };
}

function endBurst(): void {
  if (!burst) return;
  const { changes, timer } = burst;
  clearTimeout(timer);
  burst = undefined;
  saveBoxes(changes);
}

/** Shows new boxes at once, and reverts them if the server refuses. */
export function saveBoxes(changes: PendingBoxes): void {
  previewBoxes(changes);
  const sent = useCanvas.getState().pendingBoxes;
  useCanvas.setState({ guides: {} });
  enqueueEdit(async () => {
    const { nodesById } = useNodeStore.getState();
    const nodes = Object.entries(changes).flatMap(([id, change]) => (id in nodesById ? [{ id, ...change }] : []));
    if (nodes.length > 0) await applyReply(bodyOf(api.PATCH("/api/canvas/nodes", { body: { nodes } })));
  }).then(() =>
    useCanvas.setState(({ pendingBoxes }) => ({
      pendingBoxes: Object.fromEntries(
        Object.entries(pendingBoxes).filter(([id, each]) => !(id in changes && each === sent[id])),
      ),
    })),
  );
}

export function renameNode(id: string, title: string): Promise<unknown> {
  return inTurn(() => api.PATCH("/api/canvas/nodes/{id}", { ...byId(id), body: { title } }));
}

/** Adds a group around these nodes, or an empty one. */
export function addGroup(ids: string[]): void {
  const body = { kind: "group", project: currentProject().id, text: "", around: ids.length > 0 ? ids : null } as const;
  addNode(
    () => bodyOf(api.POST("/api/canvas/nodes", { body })),
    (group) => {
      selectNodes([]);
      keepInView(group);
      focusContent(group.id);
      startRenaming(group.id);
    },
  );
}

/** Tidies these nodes, or the whole project if there are none. */
export function tidy(ids: string[]): void {
  const body = { project: currentProject().id, ids: ids.length > 0 ? ids : null };
  enqueueEdit(async () => {
    const nodes = await applyReply(bodyOf(api.POST("/api/canvas/tidy", { body })));
    if (body.ids && nodes.length > 0) keepInView(boxAround(nodes));
    else fitAll();
  });
}

export function stepHistory(direction: "undo" | "redo"): void {
  const announce = (text: string) => notifyBriefly({ kind: "info", topic: "canvas", text }, UNDO_NOTICE_MS);
  const [machine, renaming] = [currentMachine(), titlesSaved()];
  enqueueEdit(async () => {
    await renaming; // A session's rename is not in this queue.
    await slowEdits.get(machine);
    try {
      const { label, nodes } = await bodyOf(api.POST(`/api/canvas/${direction}`, onMachine(machine)));
      announce(`${direction === "undo" ? "Undid" : "Redid"} “${label}”.`);
      showChange(nodes);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "no_history")) throw error;
      announce(error.message);
    }
  });
}

/** Brings undone or redone nodes into view, or it would look as if nothing happened. */
function showChange(ids: string[]): void {
  const changed = projectNodes().filter(({ id }) => ids.includes(id));
  const [area, elsewhere] = [areaInView(), findNode(ids[0] ?? "")];
  if (!changed[0] && elsewhere) showProject(elsewhere.project);
  if (changed[0] && area && !changed.some((node) => overlaps(node, area))) keepInView(changed[0]);
}
