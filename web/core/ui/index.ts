/** The shared components and hooks, imported as `#core/ui`. Markdown is left out, since it is loaded lazily. */
export * from "./Confirm";
export * from "./clickGuard";
export * from "./clipboard";
export * from "./controls";
export * from "./dialogs";
export * from "./environment";
export * from "./heldKeys";
export * from "./lazy";
export * from "./menus";
export * from "./messages";
export * from "./notices";
export * from "./typeAhead";
export * from "./ViewBar";
