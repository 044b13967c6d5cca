/** Holds which view this tab shows beside the sidebar, and whether it shows the sidebar. */
import { flushSync } from "react-dom";
import { create } from "zustand";
import { isText, readStored, readTabStored, writeStored, writeTabStored } from "./storage";

export const CANVAS = "canvas";

/** A reload keeps the view, and a new tab starts on the canvas. */
export const useView = create(() => readTabStored("view", isText) ?? CANVAS);

export function showView(name: string): void {
  writeTabStored("view", name);
  useView.setState(name);
}

export const useHasSidebar = create(() => readStored("sidebar", isText) !== "hidden");

/** It takes effect at once, so that the caller can focus something in the sidebar. */
export function showSidebar(isShown = true): void {
  writeStored("sidebar", isShown ? "shown" : "hidden");
  flushSync(() => useHasSidebar.setState(isShown));
}
