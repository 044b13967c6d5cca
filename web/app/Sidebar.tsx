/** The sidebar of both shells. Features supply its contents. */
import type { ReactNode } from "react";
import { SlotItems, sidebarFooterItems, sidebarHeaderItems, sidebarItems } from "#core";

export function Sidebar({ children }: { children?: ReactNode }) {
  return (
    <div className="sidebar column">
      <header className="row">
        <p className="brand line">
          <img src="static/icon.svg" alt="" width={20} height={20} />
          Termyard
        </p>
        <SlotItems slot={sidebarHeaderItems} />
      </header>
      <SlotItems slot={sidebarItems} />
      {children}
      <footer>
        <SlotItems slot={sidebarFooterItems} />
      </footer>
    </div>
  );
}
