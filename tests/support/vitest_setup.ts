/** Gives Vitest as much of a browser as the page's modules touch while they load. */
import { vi } from "vitest";

const parts = { fonts: new EventTarget(), documentElement: { style: {} } };
const document = Object.assign(new EventTarget(), parts, { createElement: () => ({}), querySelector: () => null });

vi.stubGlobal("document", document);
vi.stubGlobal("location", new URL("http://localhost/"));
vi.stubGlobal("navigator", { platform: "Linux", userAgent: "" });
vi.stubGlobal("matchMedia", () => new EventTarget());
vi.stubGlobal("ResizeObserver", class {});
