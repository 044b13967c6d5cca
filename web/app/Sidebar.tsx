/** The sidebar of both shells. Features supply its contents. */
import { SlotItems, sidebarFooterItems, sidebarHeaderItems, sidebarItems } from "#core";

export function Sidebar() {
  return (
    <div className="sidebar column">
      <header className="spread">
        <p className="brand line">
          <img src="static/icon.svg" alt="" width={20} height={20} />
          Termyard
        </p>
        <SlotItems slot={sidebarHeaderItems} />
      </header>
      <SlotItems slot={sidebarItems} />
      <footer>
        <SlotItems slot={sidebarFooterItems} />
      </footer>
    </div>
  );
}
