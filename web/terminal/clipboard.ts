/** A terminal's clipboard: copying by programs (OSC 52), pasting, and dropping files. */
import type { Terminal } from "@xterm/xterm";
import { api, bodyOf } from "#core";
import { copyText, notify, showError } from "#core/ui";

/** Decodes an OSC 52 payload, "targets;base64". Null if it is malformed, or "?", which asks to read. */
export function decodeClipboardWrite(payload: string): string | null {
  const [, encoded] = payload.split(";");
  if (!encoded) return null;
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)));
  } catch {
    return null;
  }
}

/**
 * Lets programs copy with OSC 52: at once from the terminal that has the keyboard, otherwise through a button.
 * A snapshot holds only the screen, so replay never copies.
 */
export function handleClipboardWrites(terminal: Terminal): void {
  terminal.parser.registerOscHandler(52, (payload) => {
    const text = decodeClipboardWrite(payload);
    if (!text) return true;
    if (document.hasFocus() && document.activeElement === terminal.textarea)
      copyText(text).catch(() => offerCopy(text));
    else offerCopy(text);
    return true;
  });
}

function offerCopy(text: string): void {
  notify({
    kind: "info",
    text: "A program has text for your clipboard.",
    action: { label: "Copy", run: () => copyText(text).catch(showError) },
  });
}

export function pasteText(terminal: Terminal, text: string): void {
  // An escape character could end a bracketed paste early, and the rest would run as if typed.
  terminal.paste(terminal.modes.bracketedPasteMode ? text.replaceAll("\x1b", "␛") : text);
}

/** Pasted text goes to the program. A pasted or dropped file goes to the server, and its path to the program. */
export function handlePasteAndDrop(
  terminal: Terminal,
  element: HTMLElement,
  session: string,
  signal: AbortSignal,
): void {
  async function insertFiles(files: File[]) {
    for (const file of files) {
      const { path, quoted } = await upload(session, file);
      if (signal.aborted) notify({ kind: "info", text: `The terminal went out of view. The file is at ${path}` });
      else pasteText(terminal, `${quoted} `);
    }
  }

  function receive(event: Event, data: DataTransfer | null) {
    if (!data) return;
    event.preventDefault();
    event.stopPropagation();
    terminal.focus();
    const text = data.getData("text/plain");
    // Office programs copy text together with a picture of it.
    const isRichText = text !== "" && data.types.includes("text/html");
    if (data.files.length > 0 && !isRichText) insertFiles([...data.files]).catch(showError);
    else if (text) pasteText(terminal, text);
  }

  element.addEventListener("paste", (event) => receive(event, event.clipboardData), { signal, capture: true });
  element.addEventListener("drop", (event) => receive(event, event.dataTransfer), { signal });
  element.addEventListener("dragover", (event) => event.preventDefault(), { signal });
}

async function upload(id: string, file: File) {
  const dismiss = notify({ kind: "info", text: `Uploading ${file.name}…` });
  try {
    return await bodyOf(
      api.POST("/api/sessions/{id}/uploads", {
        params: { path: { id }, query: { name: file.name } },
        headers: { "Content-Type": "application/octet-stream" },
        // OpenAPI can only describe raw bytes as a string.
        body: "",
        bodySerializer: () => file,
      }),
    );
  } finally {
    dismiss();
  }
}
