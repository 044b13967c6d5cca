import "./styles/theme.css";
import "./styles/controls.css";
import { createRoot } from "react-dom/client";

const container = document.getElementById("app");
if (container) createRoot(container).render(<p>Termyard</p>);
