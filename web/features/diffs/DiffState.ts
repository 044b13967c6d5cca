/** This tab's state in a diff: open files, scroll position and drafts. It is kept while the diff is off screen. */
import { createContext, useContext } from "react";
import { createStore, useStore } from "zustand";
import {
  type Diff,
  type DiffBase,
  editDraft,
  type LineRange,
  onDraftChange,
  randomId,
  readDraft,
  readStored,
  refetch,
  removeStored,
} from "#core";
import { CHECKOUT } from "./actions";
import type { RowSpan } from "./rows";

/** A comment that is being written. One that edits a saved comment has that one's id. */
interface CommentDraft extends LineRange {
  id: string;
  path: string;
  text: string;
}

interface Unsent {
  drafts: CommentDraft[];
  remark: string;
}

const NOTHING_UNSENT: Unsent = { drafts: [], remark: "" };

interface State extends Unsent {
  diff: Diff | null;
  /** What the user chose to compare with, in a diff that has no node to store it. */
  against: DiffBase | null;
  isOpen: Map<string, boolean>;
  unfolded: Map<string, RowSpan[]>;
  current: string | null;
  /** The id of the draft that has the focus, or is about to. */
  writing: string | null;
  /** An action that waits for a file's lines to load. The file clears it. */
  pendingAction:
    | { path: string; action: "focus" | "focusEnd" | "comment" }
    | { path: string; action: "show"; id: string }
    | null;
  isSending: boolean;
}

function isUnsent(value: unknown): value is Unsent {
  const { drafts, remark } = Object(value);
  return typeof remark === "string" && Array.isArray(drafts) && drafts.every((each) => Array.isArray(each?.lines));
}

export class DiffState {
  /** The id of its node, or `CHECKOUT`. */
  readonly node: string;
  readonly folder: string;
  /** The machine of a diff that has no node. A node's id tells its machine. */
  readonly machine?: string;
  readonly store;
  /** The heights of drawn files, so that one can be unmounted without moving the others. */
  readonly heights = new Map<string, number>();
  position: { path: string; offset: number } | null = null;
  /** Stops following the drafts of other tabs. */
  readonly dispose: () => void;

  constructor(node: string, folder: string, subject: string, machine?: string) {
    this.node = node;
    this.folder = folder;
    this.machine = machine;
    // Not keyed by node, since that may be closed and a new one opened.
    const key = `review.${subject}`;
    const released = readStored(key, isUnsent); // Version 0.1.0 kept it outside the drafts.
    if (released) {
      editDraft(key, NOTHING_UNSENT, released);
      removeStored(key);
    }
    this.store = createStore<State>(() => ({
      ...readDraft(key, NOTHING_UNSENT),
      diff: null,
      against: null,
      isOpen: new Map(),
      unfolded: new Map(),
      current: null,
      writing: null,
      pendingAction: null,
      isSending: false,
    }));
    // Each side's change would otherwise come back from the other.
    let isCopying = false;
    function copy(change: () => void) {
      if (isCopying) return;
      isCopying = true;
      change();
      isCopying = false;
    }
    this.store.subscribe(({ drafts, remark }, before) => {
      if (drafts !== before.drafts || remark !== before.remark)
        copy(() => editDraft(key, NOTHING_UNSENT, { drafts, remark }));
    });
    this.dispose = onDraftChange(key, () => copy(() => this.set(readDraft(key, NOTHING_UNSENT))));
  }

  get state(): State {
    return this.store.getState();
  }

  set(changes: Partial<State>): void {
    this.store.setState(changes);
  }

  /** What a call needs besides the id, to tell which diff is meant. */
  get scope(): { folder?: string; against?: DiffBase } {
    const { against, diff } = this.state;
    return this.machine ? { folder: this.folder, against: against ?? diff?.against } : {};
  }

  /** The options of a call that has a body, which is to include `scope`. */
  params<Path extends object>(path = {} as Path) {
    return { params: { path: { id: this.node, ...path }, query: { machine: this.machine } } };
  }

  /** The options of a call that has no body. */
  query<Query extends object, Path extends object>(query: Query, path = {} as Path) {
    return { params: { path: { id: this.node, ...path }, query: { machine: this.machine, ...this.scope, ...query } } };
  }

  get key(): string[] {
    return [this.node, this.machine ?? "", this.folder];
  }

  refresh(): Promise<void> {
    return refetch("diff", ...this.key);
  }

  setOpen(paths: string[], isOpen: boolean): void {
    this.set({ isOpen: new Map([...this.state.isOpen, ...paths.map((path) => [path, isOpen] as const)]) });
  }

  unfold(path: string, span: RowSpan): void {
    const { unfolded } = this.state;
    this.set({ unfolded: new Map(unfolded).set(path, [...(unfolded.get(path) ?? []), span]) });
  }

  /** Starts a draft, replacing any that is still empty. */
  beginDraft(draft: Omit<CommentDraft, "id" | "text"> & Partial<CommentDraft>): void {
    const { id = randomId(), text = "", path, side, start, lines } = draft;
    const others = this.state.drafts.filter((each) => each.text.trim() && each.id !== id);
    this.set({ drafts: [...others, { id, text, path, side, start, lines }], writing: id });
  }

  write(id: string, text: string): void {
    this.set({ drafts: this.state.drafts.map((draft) => (draft.id === id ? { ...draft, text } : draft)) });
  }

  dropDraft(id: string): void {
    this.set({ drafts: this.state.drafts.filter((draft) => draft.id !== id) });
  }
}

const MAX_DIFF_STATES = 50;
const diffStates = new Map<string, DiffState>();

export function diffStateOf(node: string, session: string, folder: string): DiffState {
  // A diff follows its session to another checkout.
  return kept(`${node}.${folder}`, () => new DiffState(node, folder, `${session}.${folder}`));
}

export function checkoutDiffState(machine: string, folder: string): DiffState {
  const key = `${CHECKOUT}.${machine}.${folder}`;
  return kept(key, () => new DiffState(CHECKOUT, folder, key, machine));
}

function kept(key: string, create: () => DiffState): DiffState {
  const diffState = diffStates.get(key) ?? create();
  diffStates.delete(key);
  diffStates.set(key, diffState);
  for (const [oldest, dropped] of [...diffStates].slice(0, -MAX_DIFF_STATES)) {
    dropped.dispose();
    diffStates.delete(oldest);
  }
  return diffState;
}

export const DiffStateContext = createContext<DiffState | null>(null);

export function useDiffState(): DiffState {
  return useContext(DiffStateContext) as DiffState;
}

export function useDiffStore<Part>(select: (state: State) => Part): Part {
  return useStore(useDiffState().store, select);
}
