import type { Terminal } from "@xterm/xterm";
import { notify, showError } from "../ui/notices";
import { decodeClipboardWrite } from "./osc52";

export async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP has no Clipboard API. The older way works there, during a click or a key press.
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("copy", supply, true);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply, true);
  if (!isCopied) throw new Error("The browser did not allow copying.");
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
