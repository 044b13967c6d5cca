/** The key code of every key that an input method has taken. */
const TAKEN = 229;

/**
 * The Enter that accepts an input method's word must send nothing, and the Escape that drops it must close nothing.
 * Safari reports them after the composition has ended, so `isComposing` misses them. Returns the function that stops this.
 */
export function spareInputMethodKeys(): () => void {
  function onKeyDown(event: KeyboardEvent) {
    if (event.keyCode !== TAKEN || (event.key !== "Enter" && event.key !== "Escape")) return;
    // xterm.js follows a composition by itself.
    if (event.target instanceof Element && !event.target.closest(".xterm")) event.stopImmediatePropagation();
  }

  window.addEventListener("keydown", onKeyDown, true);
  return () => window.removeEventListener("keydown", onKeyDown, true);
}
