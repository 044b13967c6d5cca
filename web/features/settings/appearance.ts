/** Holds the theme, the font size and the Option key's role. They depend on the device, so each browser stores its own. */
import { type LucideIcon, Monitor, Moon, Sun } from "lucide-react";
import { create } from "zustand";
import { readStored, writeStored } from "#core";

export const THEMES = ["system", "dark", "light"] as const;
/** In pixels. Terminals are laid out for the default, and another size scales them. */
export const FONT_SIZES = { smallest: 10, default: 13, largest: 20 };

interface Appearance {
  theme: (typeof THEMES)[number];
  fontSize: number;
  /** Whether a Mac's Option key is Meta in terminals, instead of typing accents and signs. */
  optionIsMeta?: boolean;
}

function isAppearance(value: unknown): value is Appearance {
  const { theme, fontSize } = Object(value);
  return THEMES.includes(theme) && fontSize >= FONT_SIZES.smallest && fontSize <= FONT_SIZES.largest;
}

export const useAppearance = create(stored);

function stored(): Appearance {
  return readStored("appearance", isAppearance) ?? { theme: "system", fontSize: FONT_SIZES.default };
}

/** Applies the chosen theme, also when another tab changes it. */
export function applyAppearance(): void {
  const apply = ({ theme }: Appearance) => document.documentElement.setAttribute("data-theme", theme);
  apply(useAppearance.getState());
  useAppearance.subscribe(apply);
  window.addEventListener("storage", ({ key }) => key?.endsWith("appearance") && useAppearance.setState(stored()));
}

export function setAppearance(changes: Partial<Appearance>): void {
  useAppearance.setState(changes);
  writeStored("appearance", useAppearance.getState());
}

/** Returns the scale of a terminal at 100% zoom. */
export const textScale = ({ fontSize }: Appearance) => fontSize / FONT_SIZES.default;

export const THEME_DISPLAY: Record<Appearance["theme"], { label: string; icon: LucideIcon }> = {
  system: { label: "System", icon: Monitor },
  dark: { label: "Dark", icon: Moon },
  light: { label: "Light", icon: Sun },
};
