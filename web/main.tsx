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
await loadFont();

const container = document.getElementById("app");
if (container) createRoot(container).render(<App />);
