/** Measures the part of a phone's window that the keyboard leaves visible, and fits a terminal to it. */
import { type RefObject, useLayoutEffect, useState } from "react";
import { type Grid, isText, readStored, type Session, writeStored } from "#core";
import { checkForMoves } from "#core/ui";
import { CELL, PADDING, screenSize } from "../../terminal/appearance";
import { textScale, useAppearance } from "../settings/appearance";
import { useSizeOverride } from "../terminals/TerminalView";

/** A browser's own bars take less than this as they come and go. */
const KEYBOARD_PIXELS = 150;

interface VisibleArea {
  width: number;
  /** The height without a keyboard. */
  fullHeight: number;
  hasKeyboard: boolean;
}

/** The window's greatest height so far. Android shrinks the window for its keyboard, and gives no other sign. */
let tallest = { width: 0, height: 0 };

/** Returns the visible height, corrected for a pinch, which also shrinks the visual viewport. */
function visibleHeight(): number {
  return visualViewport ? Math.round(visualViewport.height * visualViewport.scale) : innerHeight;
}

function measure(): VisibleArea {
  const { clientWidth: width, clientHeight: height } = document.documentElement;
  if (width !== tallest.width || height > tallest.height) tallest = { width, height };
  const isTyping = document.activeElement?.matches("input, textarea:not([inputmode=none])") ?? false;
  const hasKeyboard = isTyping && tallest.height - visibleHeight() > KEYBOARD_PIXELS;
  return { width, fullHeight: tallest.height, hasKeyboard };
}

/** Fits the page into what the keyboard leaves. iOS lays its keyboard over the window, and slides the page under it. */
export function useVisibleArea(): VisibleArea {
  const [area, setArea] = useState(measure);
  useLayoutEffect(() => {
    const { style, dataset } = document.documentElement;
    function follow() {
      const isPinched = (visualViewport?.scale ?? 1) > 1.01;
      style.setProperty("--visible-height", `${visibleHeight()}px`);
      style.setProperty("--visible-top", `${isPinched ? 0 : (visualViewport?.offsetTop ?? 0)}px`);
      const now = measure();
      dataset.visible = now.hasKeyboard ? "part" : "all";
      setArea(now);
      checkForMoves();
    }
    const listeners = new AbortController();
    const { signal } = listeners;
    for (const event of ["resize", "scroll"]) visualViewport?.addEventListener(event, follow, { signal });
    window.addEventListener("resize", follow, { signal });
    follow();
    return () => {
      listeners.abort();
      style.removeProperty("--visible-height");
      style.removeProperty("--visible-top");
      delete dataset.visible;
    };
  }, []);
  return area;
}

/** Text of 11 pixels, at the default font size. */
const READABLE_SCALE = 0.8;
const SMALLEST = { cols: 20, rows: 10 };

export interface ScreenFit {
  isOn: boolean;
  toggle(): void;
}

type ElementRef = RefObject<HTMLElement | null>;

/**
 * Implements "Fit to this screen". It is on for a terminal that would otherwise be too small to read, until the user
 * turns it off. It measures when turned on and on rotation. A keyboard, a request or a growing text box only covers the
 * terminal, since an agent redraws its whole conversation at every resize.
 */
export function useScreenFit(
  session: Session,
  { width, fullHeight }: VisibleArea,
  body: ElementRef,
  notes: ElementRef,
): ScreenFit {
  const [choice, choose] = useState<boolean | null>(null);
  const [grid, setGrid] = useState<Grid | null>(null);
  const scale = useAppearance(textScale);
  const isTooWide = width / screenSize(session.borrowed_from ?? session).width < READABLE_SCALE * scale;
  const isOn = choice ?? (isTooWide && readStored("fit", isText) !== "off");

  function toggle() {
    choose(!isOn);
    writeStored("fit", isOn ? "off" : "on");
  }

  useLayoutEffect(() => {
    if (!isOn || !body.current) return setGrid(null);
    const covered = (notes.current?.offsetHeight ?? 0) + fullHeight - visibleHeight();
    const cols = (Math.min(width, body.current.clientWidth) / scale - 2 * PADDING.x) / CELL.width;
    const rows = ((body.current.clientHeight + covered) / scale - 2 * PADDING.y) / CELL.height;
    setGrid({ cols: Math.max(SMALLEST.cols, Math.floor(cols)), rows: Math.max(SMALLEST.rows, Math.floor(rows)) });
  }, [isOn, width, fullHeight, scale, body, notes]);

  useSizeOverride(session.id, grid);
  return { isOn, toggle };
}
