/** Copies text to the clipboard, over plain HTTP too. */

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
