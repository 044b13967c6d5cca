// Receives Termyard's prompts inside a CLI. Each prompt is a file in the session's folder, and so is its reply.

import { readdirSync, readFileSync, renameSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";

// `take` gets the text and files, and returns a refusal or nothing. Returns a function that stops listening.
export function listen(folder, take) {
  const listener = join(folder, "listener");
  // A CLI that was started from inside this one can inherit the plug-in.
  if (!["", String(process.pid)].includes(readFileSync(listener, "utf8"))) return () => {};
  const watcher = watch(folder, () => collect(folder, take).catch(() => {}));
  watcher.on("error", () => {}).unref();
  writeFileSync(listener, String(process.pid));
  return () => watcher.close();
}

async function collect(folder, take) {
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".prompt"))) {
    const stem = join(folder, name.slice(0, -".prompt".length));
    // Termyard withdraws a prompt by deleting its file, so exactly one of the two succeeds.
    renameSync(`${stem}.prompt`, `${stem}.taken`);
    const { until, ...prompt } = JSON.parse(readFileSync(`${stem}.taken`, "utf8"));
    const refusal = Date.now() / 1000 > until ? { obstacle: "late" } : await take(prompt);
    writeFileSync(`${stem}.taken`, JSON.stringify(refusal ?? {}));
    renameSync(`${stem}.taken`, `${stem}.reply`);
  }
}
