/** The bar at the top of each view. It holds the view's tools, so that none of them floats over a terminal. */
import type { ReactNode } from "react";
import { formatKeys } from "../keyboard";
import { SlotItems, useRegistry } from "../registries/Registry";
import { mainViews, viewBarItems } from "../registries/slots";
import { useView } from "../views";
import { keepFocus } from "./controls";
import { isMac } from "./environment";

export function ViewBar({ children }: { children?: ReactNode }) {
  const shown = useView();
  return (
    <div className="view-bar line">
      <SlotItems slot={viewBarItems} />
      <fieldset className="segmented row" aria-label="View">
        {useRegistry(mainViews).map(({ name, label, icon: Icon, keys, open }) => (
          <button
            key={name}
            type="button"
            className="row"
            aria-pressed={name === shown}
            title={`${label} (${formatKeys(keys, isMac)})`}
            onMouseDown={keepFocus}
            onClick={() => name === shown || open()}
          >
            <Icon size={14} />
            <span>{label}</span>
          </button>
        ))}
      </fieldset>
      {children}
    </div>
  );
}
