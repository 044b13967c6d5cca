/**
 * Holds what is typed for a node that is still starting or coming into view, and hands it over once the node is ready.
 * Otherwise the keys would run in the previous terminal, or act as the canvas's shortcuts.
 */
import { create } from "zustand";
import { focusContent, goToNode, useFocus } from "../store";
import { isMac, isPhone } from "./environment";
import { notifyBriefly } from "./notices";

/** Text that was typed or pasted, or the press of a key that types none, such as Enter. */
export type HeldKey = { text: string; isPasted?: boolean } | KeyboardEvent;

/** A node that has not taken its keys by then is not going to, as when it was closed again. */
const HAND_OVER_MS = 60_000;
/** Someone who types straight on takes this long to notice that a start has failed. */
const REACTION_MS = 1000;
/** Only a stuck key gets this far. */
const MAX_KEYS = 5000;

const DIALOGS = "[role=dialog], [role=alertdialog]";

/** A phone has no other terminal to type in, and a field with the focus would bring up its keyboard. */
const isTouchPhone = () => isPhone() && matchMedia("(pointer: coarse)").matches;

const EDITING_KEYS = /^(Enter|Tab|Backspace|Delete|Escape|Home|End|Arrow\w+)$/;

/** Tests for a key that a terminal has a code for, and that types no text. The browser keeps its keys for pasting. */
function isControlKey({ key, ctrlKey, altKey, shiftKey, metaKey }: KeyboardEvent): boolean {
  if (EDITING_KEYS.test(key)) return true;
  if (key.length > 1 || metaKey || ctrlKey === altKey) return false;
  return ctrlKey ? !shiftKey && (isMac || key !== "v") : !isMac;
}

const isSubmit = (key: HeldKey) => "key" in key && key.key === "Enter" && !key.shiftKey && !key.altKey;
const erasesLine = ({ ctrlKey, key }: KeyboardEvent) => ctrlKey && /^[cu]$/.test(key);

/** The holds, oldest first. Each gets a new array when it changes. */
export const useHolds = create<Hold[]>(() => []);

const holdFor = (id: string) => useHolds.getState().find(({ target, hasFailed }) => target === id && !hasFailed);

export class Hold {
  private static count = 0;
  readonly id = Hold.count++;
  target: string | null = null;
  /** Whether the server has started the target. It stays false for a node that only has to come into view. */
  hasStarted = false;
  hasFailed = false;
  /** Whether a line is on its way to the target. If the hold has failed meanwhile, that line may have arrived. */
  isSending = false;
  private keys: HeldKey[] = [];
  private timer?: ReturnType<typeof setTimeout>;
  private readonly opener: Element | null;
  private readonly listeners = new AbortController();
  /** A real field, so that dead keys and input methods work. */
  private readonly field = Object.assign(document.createElement("textarea"), {
    className: "held-keys-field",
    ariaLabel: "Starting",
    autocapitalize: "none",
    tabIndex: -1,
  });

  constructor() {
    const previous = useHolds.getState().find((each) => each.hasFocus);
    this.opener = previous ? previous.opener : document.activeElement;
    this.listen();
    document.body.append(this.field);
    this.focus();
    if (previous?.target && previous.isEmpty) previous.end();
    useHolds.setState((holds) => [...holds, this], true);
  }

  get hasFocus(): boolean {
    return document.activeElement === this.field;
  }

  get isEmpty(): boolean {
    return this.keys.length === 0 && this.field.value === "";
  }

  get text(): string {
    return textOf([...this.keys, { text: this.field.value }]);
  }

  get hasLine(): boolean {
    return this.lineLength > 0;
  }

  /** Whether `text` says all that the keys do. Only a program knows what an arrow, Tab or Esc would have done. */
  get isPlainText(): boolean {
    return this.keys.every((each) => "text" in each || erasesLine(each) || /^(Enter|Backspace)$/.test(each.key));
  }

  /** Whether the user has gone on to type somewhere else. */
  get isLeft(): boolean {
    const focused = document.activeElement;
    if (isTouchPhone() || this.hasFocus || focused?.closest(`[data-node-id="${CSS.escape(this.target ?? "")}"]`))
      return false;
    return Boolean(focused?.closest(`input, textarea, [role=menu], ${DIALOGS}`));
  }

  focus(): void {
    if (!isTouchPhone()) this.field.focus({ preventScroll: true });
  }

  aimAt(target: string): void {
    this.target = target;
    this.wait();
  }

  /** Gives the first finished line to `send`, and goes on holding the rest. */
  async sendLine(send: (line: string) => Promise<unknown>, mayHaveArrived: (error: unknown) => boolean): Promise<void> {
    const count = this.lineLength;
    this.isSending = true;
    this.wait();
    try {
      await send(textOf(this.keys.slice(0, count)).replace(/^\n+|\n+$/g, ""));
    } catch (error) {
      this.isSending = mayHaveArrived(error);
      this.fail();
      throw error;
    }
    this.isSending = false;
    this.keys.splice(0, count);
    if (this.hasFailed) this.fail();
    else this.wait();
  }

  /** Gives the keys to `type`, which returns those that it could not use. */
  deliver(type: (keys: HeldKey[]) => HeldKey[]): void {
    this.flushField();
    this.keys = this.keys.length > 0 ? type(this.keys) : [];
    if (!this.text.trim()) this.end();
    else this.fail();
  }

  /** Shows the text as not sent. It keeps the keyboard, or the rest of a command would run somewhere else. */
  fail(): void {
    clearTimeout(this.timer);
    this.hasFailed = true;
    this.publish();
    const dismissIfBlank = () => this.text.trim() || this.dismiss();
    if (this.target || this.isOverDialog) dismissIfBlank();
    else this.timer = setTimeout(dismissIfBlank, REACTION_MS);
  }

  /** Drops the keys, and gives the keyboard to the target, or else back to where it was. */
  dismiss(): void {
    const { hasFocus, opener, target } = this;
    this.end();
    if (!hasFocus) return;
    if (target) focusContent(target);
    else if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }

  private wait(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.fail(), HAND_OVER_MS);
    this.publish();
  }

  private end(): void {
    clearTimeout(this.timer);
    this.field.remove();
    this.listeners.abort();
    useHolds.setState((holds) => holds.filter((each) => each !== this), true);
  }

  /** How many keys there are up to the first Enter that follows some text, or 0 if there is none. */
  private get lineLength(): number {
    return this.keys.findIndex((key, at) => isSubmit(key) && textOf(this.keys.slice(0, at)).trim()) + 1;
  }

  private get isOverDialog(): boolean {
    return Boolean(this.opener?.isConnected && this.opener.closest(DIALOGS));
  }

  private listen(): void {
    const options = { capture: true, signal: this.listeners.signal };
    // An open dialog that saw these would take the focus back.
    window.addEventListener("focusin", (event) => event.target === this.field && event.stopPropagation(), options);
    window.addEventListener(
      "focusout",
      (event) =>
        event.relatedTarget === this.field && (event.target as Element).closest(DIALOGS) && event.stopPropagation(),
      options,
    );
    window.addEventListener("keydown", (event) => event.target === this.field && this.onKeyDown(event), options);
    this.field.oninput = () => this.publish();
    this.field.onpaste = (event) => {
      event.preventDefault();
      this.add({ text: event.clipboardData?.getData("text/plain") ?? "", isPasted: true });
    };
    this.field.oncopy = (event) => {
      event.preventDefault();
      event.clipboardData?.setData("text/plain", this.text);
    };
  }

  private onKeyDown(event: KeyboardEvent): void {
    if (event.defaultPrevented || event.isComposing || !isControlKey(event)) return;
    if (this.hasFailed && event.ctrlKey) return;
    // Escape closes the dialog, which then returns the focus.
    if (event.key === "Escape" && this.isOverDialog && !this.hasFailed) {
      this.field.blur();
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape" && this.hasFailed) this.dismiss();
    // The Enter that started the node may still be down.
    else if (!(event.repeat && this.isEmpty)) this.add(event);
  }

  private add(key: HeldKey): void {
    this.flushField();
    if (this.keys.length < MAX_KEYS) this.keys.push(key);
    this.publish();
  }

  private flushField(): void {
    if (this.field.value) this.keys.push({ text: this.field.value });
    this.field.value = "";
  }

  private publish(): void {
    useHolds.setState((holds) => [...holds], true);
  }
}

function textOf(keys: HeldKey[]): string {
  return keys.reduce((text, each) => {
    if ("text" in each) return text + each.text;
    if (erasesLine(each)) return text.slice(0, text.lastIndexOf("\n") + 1);
    return each.key === "Backspace" ? text.replace(/.$/u, "") : each.key === "Enter" ? `${text}\n` : text;
  }, "");
}

/**
 * Runs `start`, which gives a node's id, and goes to that node. What is typed meanwhile is held for it. If the user has
 * gone on to type elsewhere, the keyboard stays there. `start` gives null for a failure that it has shown by itself.
 */
export async function startNode(start: () => Promise<string | null>, go: (id: string) => void = goToNode) {
  const hold = new Hold();
  let id: string | null = null;
  try {
    id = await start();
  } finally {
    if (id === null) hold.fail();
  }
  if (id === null) return;
  hold.hasStarted = true;
  hold.aimAt(id);
  const action = { label: "Go there", run: go.bind(null, id) };
  if (hold.isLeft) notifyBriefly({ kind: "info", text: "It is ready.", action });
  else go(id);
}

/** Holds the keys whenever the user goes to a node, which may first have to be drawn. */
export function holdKeysWhileRevealing(): void {
  useFocus.subscribe(({ toFocus: id, toReveal }, before) => {
    if (!id || toReveal === before.toReveal || toReveal?.id !== id) return;
    if (document.activeElement?.closest(`[data-node-id="${CSS.escape(id)}"] .node-body`)) return;
    const hold = holdFor(id);
    if (hold) hold.focus();
    else new Hold().aimAt(id);
  });
}

/** Returns the hold that waits for a node. The caller is drawn again whenever that hold changes. */
export function useHold(id: string): Hold | undefined {
  useHolds((holds) => holdFor(id) && holds);
  return holdFor(id);
}

/**
 * A node calls this when it is ready for keys. `type` gets those that were held, and returns any that it can't use.
 * `focus` is called only if the user still wants to go there.
 */
export function handOver(id: string, focus: () => void, type: (keys: HeldKey[]) => HeldKey[]): void {
  const hold = holdFor(id);
  const isWanted = useFocus.getState().toFocus === id;
  // The rest of a text that was not sent must not get there either.
  const isRefused = useHolds.getState().some((each) => each.hasFailed && each.hasFocus && each.target === id);
  const shouldFocus = isWanted && !hold?.isLeft && !isRefused;
  if (isWanted) useFocus.setState({ toFocus: null });
  if (shouldFocus) focus();
  hold?.deliver(type);
  if (shouldFocus && hold?.hasFailed) hold.focus();
}

/** Types held keys into the text field that has the focus within `parent`. Returns those left once it has none. */
export function typeIntoField(parent: Element | null, keys: HeldKey[]): HeldKey[] {
  for (const [index, each] of keys.entries()) {
    const field = document.activeElement;
    if (!field?.matches("input, textarea") || !parent?.contains(field)) return keys.slice(index);
    // Nothing else edits as typing does, with an input event and a step to undo.
    if ("text" in each) document.execCommand("insertText", false, each.text);
    else if (!field.dispatchEvent(new KeyboardEvent("keydown", each))) continue;
    else if (each.key === "Backspace") document.execCommand("delete");
    else if (each.key === "Enter" && field.matches("textarea")) document.execCommand("insertText", false, "\n");
  }
  return [];
}
