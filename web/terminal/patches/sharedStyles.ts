/**
 * Shares style rules and character widths between terminals. xterm.js gives each its own 800 rules and width table.
 * Making those lays out the whole page dozens of times, which stalls a pan as terminals come into view.
 */
import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals";

const SHARED_CLASS = "xterm-shared";
const MAX_WIDTHS = 20_000;
const sharedStyle = document.createElement("style");
const widths = new Map<string, number>();
// Parts of the font, such as box lines, load when first shown, after their stand-ins have been measured.
document.fonts.addEventListener("loadingdone", () => widths.clear());

export function openWithSharedStyles(parent: HTMLElement, terminal: Terminal, signal: AbortSignal): void {
  const outside = document.createElement("div");
  terminal.open(outside);
  shareStyles(terminal);
  parent.append(...outside.children);
  shareWidths(terminal, signal);
}

/** A terminal has rules of its own only while its program has changed the colours. */
function shareStyles(terminal: Terminal): void {
  const { element, screenElement, _renderService, _themeService } = internalsOf(terminal);
  const number = _renderService._renderer.value._terminalClass;
  const styles = [...screenElement.querySelectorAll("style")];
  const rules = () =>
    styles
      .map(({ textContent }) => textContent)
      .join("")
      .replaceAll(`xterm-dom-renderer-owner-${number}`, SHARED_CLASS)
      .replaceAll(/(blink_[a-z]+)_\d+/g, "$1");

  function choose() {
    const isUsual = element.classList.toggle(SHARED_CLASS, rules() === sharedStyle.textContent);
    if (isUsual) for (const style of styles) style.remove();
    else screenElement.append(...styles);
  }

  if (!sharedStyle.isConnected) {
    sharedStyle.textContent = rules();
    document.body.append(sharedStyle);
  }
  choose();
  _themeService.onChangeColors(choose);
}

function shareWidths(terminal: Terminal, signal: AbortSignal): void {
  const renderer = internalsOf(terminal)._renderService._renderer.value;
  const measure = renderer._widthCache._measure.bind(renderer._widthCache);
  renderer._widthCache._measure = (text, variant) => {
    if (widths.size > MAX_WIDTHS) widths.clear();
    // One that is not displayed measures 0.
    const width = widths.get(variant + text) || measure(text, variant);
    widths.set(variant + text, width);
    return width;
  };
  function remeasure() {
    renderer.handleCharSizeChanged();
    terminal.refresh(0, terminal.rows - 1);
  }
  remeasure();
  document.fonts.addEventListener("loadingdone", remeasure, { signal });
}
