/** The app's entry point. It installs the features, connects to the server and renders the shell. */
import "@fontsource-variable/geist/wght.css";
import "./core/ui/theme.css";
import "./core/ui/controls.css";
import "./core/ui/ui.css";
import "./core/ui/notices.css";
import { createRoot } from "react-dom/client";
import { api, installFeatures, keepTabId, restoreDrafts, stayConnected, storedSecret } from "#core";
import { App } from "./app/App";
import { features } from "./app/features";
import { ignoreInputMethodKeys } from "./app/inputMethod";
import { loadFont } from "./terminal/appearance";

// First, so that its key listener runs before any feature's.
ignoreInputMethodKeys();
refuseStrayFiles();
keepTabId();
restoreDrafts();
installFeatures(features);

// Without a secret the check leads to the login page, unless a proxy adds the access token to each request.
if (storedSecret()) start();
else api.POST("/api/access/check").then(start, ({ status }) => status === 401 || start());

function start(): void {
  stayConnected();
  const container = document.getElementById("app");
  // With a top-level await, the bundler would split off what the settings share, at the cost of a round trip.
  if (container) loadFont().then(() => createRoot(container).render(<App />));
}

/** The browser would open a file that is dropped just beside a terminal, and some do that in place of the page. */
function refuseStrayFiles(): void {
  window.addEventListener("dragover", (event) => {
    if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "none";
  });
}
