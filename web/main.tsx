import "./app/app.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { stayConnected } from "./connection/connection";
import { refreshCatalog } from "./launch/catalog";
import { receive } from "./sessions/store";
import { loadFont } from "./terminal/appearance";

stayConnected((message) => {
  receive(message);
  if (message.type === "hello" || message.type === "catalog") refreshCatalog();
});

const container = document.getElementById("app");
// With a top-level await, the bundler would split off what the settings share, at the cost of a round trip.
if (container) loadFont().then(() => createRoot(container).render(<App />));
