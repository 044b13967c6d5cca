import "./app/app.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { stayConnected } from "./connection/connection";
import { receive } from "./sessions/store";
import { loadFont } from "./terminal/appearance";

stayConnected(receive);
await loadFont();

const container = document.getElementById("app");
if (container) createRoot(container).render(<App />);
