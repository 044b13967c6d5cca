import { ArrowUp, Ellipsis } from "lucide-react";
import { type ChangeEvent, type ClipboardEvent, type KeyboardEvent, useLayoutEffect, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import { findAgent, useCatalog } from "../../launch/catalog";
import { ClearAndSend } from "../../prompts/ClearAndSend";
import { keepFocus } from "../../ui/keepFocus";
import { Problem } from "../../ui/Message";
import { showErrorBriefly } from "../../ui/notices";
import { AnswerWithDraft } from "./AnswerWithDraft";
import type { ComposerProps } from "./Composer";
import { changeDraft, useDraft } from "./drafts";
import { PhotoPicker, Photos } from "./Photos";
import { VERBATIM } from "./RawLine";
import { type Message, useSending } from "./sending";
import { attach, MAX_PHOTOS, useUploads } from "./uploads";

export function PromptBox({ session, keys, onSent }: ComposerProps) {
  const { id, machine, agent } = session;
  const box = useRef<HTMLTextAreaElement>(null);
  const { text, photos, tried } = useDraft(id);
  const uploads = useUploads(useShallow((all) => all.filter(({ session }) => session === id)));
  const { send, isPending, failure, forgetFailure } = useSending(id, tried, (tried) =>
    changeDraft(id, () => ({ tried })),
  );
  // What has no key for a line break, as a shell, takes commands and not prose.
  const takesCommands = useCatalog((catalog) => findAgent(catalog, agent)?.newline === null, machine);
  const canSend = !isPending && uploads.length === 0 && (text.trim() !== "" || photos.length > 0);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the text decides the height
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    box.current.style.height = `${box.current.scrollHeight + box.current.offsetHeight - box.current.clientHeight}px`;
  }, [text]);

  async function deliver(message: Message, clear: boolean) {
    if (await send(message, clear)) forgetSent("files" in message ? message.files : []);
  }

  function onAnswered() {
    forgetFailure();
    forgetSent([]);
  }

  function forgetSent(sent: string[]) {
    // What was added while it was on its way stays.
    changeDraft(id, (now) => ({
      text: now.text.startsWith(text) ? now.text.slice(text.length).trimStart() : now.text,
      photos: now.photos.filter(({ path }) => !sent.includes(path)),
    }));
    onSent();
  }

  function submit(clear = false) {
    if (canSend) deliver({ text, files: photos.map(({ path }) => path) }, clear);
  }

  function pick(files: File[]) {
    const room = MAX_PHOTOS - photos.length - uploads.length;
    if (files.length > room) showErrorBriefly(`A prompt takes at most ${MAX_PHOTOS} photos.`);
    for (const file of files.slice(0, room)) attach(id, file);
  }

  function onChange({ target }: ChangeEvent<HTMLTextAreaElement>) {
    if (keys.takesChange(text, target)) return;
    changeDraft(id, () => ({ text: target.value }));
    if (target.value === "") forgetFailure();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    if (!(event.ctrlKey || event.metaKey || (takesCommands && !event.shiftKey))) return;
    event.preventDefault();
    if (takesCommands && text === "" && photos.length + uploads.length === 0) keys.press("enter");
    else submit();
  }

  function onPaste(event: ClipboardEvent) {
    const { files, types } = event.clipboardData;
    if (files.length === 0 || types.includes("text/plain")) return;
    event.preventDefault();
    pick([...files]);
  }

  return (
    <>
      {failure?.code === "dialog_open" ? (
        <AnswerWithDraft session={session} text={text} onAnswered={onAnswered} />
      ) : (
        failure && (
          <div className="composer-note">
            <Problem text={failure.text} />
            <ClearAndSend code={failure.code} onClick={() => submit(true)} />
          </div>
        )
      )}
      <Photos session={id} photos={photos} uploads={uploads} />
      <div className="composer-row">
        <PhotoPicker onPick={pick} />
        <textarea
          ref={box}
          className="text-box"
          rows={1}
          aria-label="Message"
          placeholder={keys.ctrl ? "Ctrl and…" : takesCommands ? "Command" : "Message"}
          {...(takesCommands && { ...VERBATIM, enterKeyHint: "send" })}
          value={text}
          onChange={onChange}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <button
          type="button"
          className="button primary send"
          aria-label={isPending ? "Sending…" : "Send"}
          aria-disabled={!canSend}
          onMouseDown={keepFocus}
          onClick={() => submit()}
        >
          {isPending ? <Ellipsis size={19} /> : <ArrowUp size={19} />}
        </button>
      </div>
    </>
  );
}
