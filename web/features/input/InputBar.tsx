/** A phone's text box, for a prompt or for raw keys. It is a native field, so suggestions and dictation work. */
import "./inputBar.css";
import { Eye, EyeOff } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { readDraft, type Session, useDraft } from "#core";
import { Button, IconButton, keepFocus, Problem, VERBATIM } from "#core/ui";
import { type SendAttempt, useSending } from "./drafts";
import type { KeyInput } from "./KeyBar";
import { PromptBox } from "./PromptBox";

export interface InputBarProps {
  session: Session;
  keys: KeyInput;
  onSent(): void;
}

export function InputBar(props: InputBarProps) {
  const element = useRef<HTMLDivElement>(null);
  const { isRaw, ctrl } = props.keys;
  const wasRaw = useRef(isRaw);

  // Ctrl and raw mode both wait for a key, so they raise the keyboard, or keep it up as the field changes.
  useLayoutEffect(() => {
    if (ctrl || isRaw !== wasRaw.current) element.current?.querySelector<HTMLElement>(".text-box")?.focus();
    wasRaw.current = isRaw;
  }, [isRaw, ctrl]);

  return (
    <div ref={element} className="input-bar stack">
      {isRaw ? <RawLine {...props} /> : <PromptBox {...props} />}
    </div>
  );
}

const AT_A_MENU =
  "The agent is showing a menu, which takes one key at a time. To send text, use the answer field above.";

const EMPTY_LINE = { text: "", wasHidden: false };

/** Types a line as it is: a key in a dialog, `:wq`, a password. It is never written to the disk. */
function RawLine({ session, keys, onSent }: InputBarProps) {
  const name = `keys.${session.id}`;
  const [{ text, wasHidden }, edit] = useDraft(name, EMPTY_LINE, { isSecret: true });
  const [isSecret, setSecret] = useState(wasHidden);
  const setText = (now: string) => edit({ text: now, wasHidden: isSecret && now !== "" });
  const [tried, saveAttempt] = useState<SendAttempt | null>(null);
  const { send, isPending, failure } = useSending(session.id, tried, saveAttempt);

  const { request } = session.status;
  // In a menu each letter is a command, and Enter takes the first option.
  const isAtMenu = [...text].length > 1 && request !== null;
  const isHeld = isAtMenu && request.answerable;

  /** Types the line, then `key`. In a dialog the line goes alone as a paste, which only a text field accepts. */
  async function type(key = "") {
    const data = isAtMenu && keys.takesPastes() ? `\x1b[200~${text}\x1b[201~` : text + key;
    if (!text || isHeld || !(await send({ data }))) return;
    const now = readDraft(name, EMPTY_LINE).text;
    setText(now.startsWith(text) ? now.slice(text.length) : now);
    onSent();
  }

  useLayoutEffect(() => {
    keys.afterLine.current = text ? type : null;
    return () => {
      keys.afterLine.current = null;
    };
  });

  function change(now: string) {
    setText(now);
    if (now === "") saveAttempt(null);
  }

  function onKeyDown({ key, nativeEvent }: KeyboardEvent) {
    if (key === "Enter" && !nativeEvent.isComposing) keys.press("enter");
  }

  return (
    <>
      <Problem text={isHeld ? AT_A_MENU : (failure?.text ?? null)} />
      <div className="input-row">
        <IconButton
          icon={isSecret ? EyeOff : Eye}
          label="Hide what I type"
          aria-pressed={isSecret}
          onMouseDown={keepFocus}
          onClick={() => {
            setSecret(!isSecret);
            edit({ wasHidden: !isSecret && text !== "" });
          }}
        />
        <input
          className="text-box raw"
          type={isSecret ? "password" : "text"}
          aria-label="Raw keys"
          placeholder={keys.ctrl ? "Ctrl and…" : "Keys, as typed"}
          enterKeyHint="send"
          {...VERBATIM}
          value={text}
          onChange={({ target }) => keys.takesChange(text, target) || change(target.value)}
          onKeyDown={onKeyDown}
        />
        <Button
          variant="primary"
          title="Without Enter"
          aria-disabled={isPending || !text || isHeld}
          onMouseDown={keepFocus}
          onClick={() => type()}
        >
          {isPending ? "Typing…" : "Type"}
        </Button>
      </div>
    </>
  );
}
