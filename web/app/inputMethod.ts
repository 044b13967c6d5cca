/** Keeps an input method's Enter and Escape from reaching the page's key handlers. */

/** The key code of every key that an input method has handled. */
const IME_KEY_CODE = 229;

/**
 * Stops the Enter or Escape that ends a composition, so that it sends or closes nothing. Safari reports them after the
 * composition has ended, so `isComposing` misses them.
 */
export function ignoreInputMethodKeys(): void {
  function onKeyDown(event: KeyboardEvent) {
    if (event.keyCode !== IME_KEY_CODE || (event.key !== "Enter" && event.key !== "Escape")) return;
    // xterm.js follows a composition by itself.
    if (event.target instanceof Element && !event.target.closest(".xterm")) event.stopImmediatePropagation();
  }

  window.addEventListener("keydown", onKeyDown, true);
}
