// Submits Termyard's prompts through OpenCode's own box, so that they get the agent and the model that it shows.

import { setTimeout as sleep } from "node:timers/promises";

const ATTACH_MILLISECONDS = 5000;
// An open list of completions would hold the prompt back.
const COMPLETING = /(^\/|(^|\s)@)\S*$/;

export async function submit(api, { text, files }) {
  const box = api.renderer.currentFocusedRenderable;
  const hasKeyboard = () => api.renderer.currentFocusedRenderable === box && !api.ui.dialog.open;
  if (box?.traits?.role !== "prompt" || !hasKeyboard()) return { obstacle: "view" };
  if (box.traits.status === "SHELL") return { obstacle: "shell" };
  if (box.plainText) return { obstacle: "draft", draft: box.plainText };

  if (text) box.insertText(files.length || COMPLETING.test(text) ? `${text} ` : text);
  for (const path of files) await attach(api, box, path, hasKeyboard);
  if (!hasKeyboard()) {
    if (!box.isDestroyed) box.clear();
    return { obstacle: "view" };
  }
  api.keymap.dispatchCommand("prompt.submit");
}

// OpenCode attaches a file when its path is pasted alone.
async function attach(api, box, path, hasKeyboard) {
  if (!hasKeyboard()) return;
  const [before, deadline] = [box.plainText, performance.now() + ATTACH_MILLISECONDS];
  api.renderer.keyInput.processPaste(new TextEncoder().encode(path));
  while (hasKeyboard() && box.plainText === before && performance.now() < deadline) await sleep(20);
}

// Only the parts of a reply have a time.
export function promptIn(api, { type, text, time, synthetic, sessionID }) {
  const isFromUser = type === "text" && !time && !synthetic && !api.state.session.get(sessionID)?.parentID;
  return isFromUser ? text : undefined;
}
