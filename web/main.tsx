import "./app/app.css";
import { createRoot } from "react-dom/client";
import { api } from "./api/client";
import { App } from "./app/App";
import { stayConnected } from "./connection/connection";
import { refreshCatalogOf, refreshCatalogs } from "./launch/catalog";
import { receive } from "./sessions/store";
import { followAppearance } from "./settings/appearance";
import { loadFont } from "./terminal/appearance";
import { storedSecret } from "./ui/storage";

followAppearance();
// Without a secret the check leads to the login page, unless a proxy adds the access token to each request.
if (storedSecret()) start();
else api.POST("/api/access/check").then(start, ({ status }) => status === 401 || start());

function start(): void {
  stayConnected((message) => {
    receive(message);
    if (message.type === "hello") refreshCatalogs();
    if (message.type === "catalog") refreshCatalogOf(message.machine);
  });

  const container = document.getElementById("app");
  // With a top-level await, the bundler would split off what the settings share, at the cost of a round trip.
  if (container) loadFont().then(() => createRoot(container).render(<App />));
}
