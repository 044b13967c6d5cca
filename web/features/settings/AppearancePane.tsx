/** The Appearance settings: theme, font size and, on a Mac, the Option key. */
import "./appearance.css";
import { useId } from "react";
import { Button, isMac } from "#core/ui";
import { TERMINAL_FONT_SIZE } from "../../terminal/appearance";
import { FONT_SIZES, setAppearance, THEME_DISPLAY, THEMES, textScale, useAppearance } from "./appearance";

export function AppearancePane() {
  const appearance = useAppearance();
  const { theme, fontSize } = appearance;
  const id = useId();
  return (
    <>
      <p className="muted">Saved in this browser only.</p>
      <section>
        <h3 id={`${id}-theme`}>Theme</h3>
        <div className="themes" role="radiogroup" aria-labelledby={`${id}-theme`}>
          {THEMES.map((each) => {
            const { label, icon: Icon } = THEME_DISPLAY[each];
            return (
              <label key={each} className="line">
                <input
                  type="radio"
                  name={id}
                  checked={each === theme}
                  onChange={() => setAppearance({ theme: each })}
                />
                {label}
                <Icon size={15} />
              </label>
            );
          })}
        </div>
        <p className="hint">Terminals stay dark, since programs have chosen their colours for that.</p>
      </section>
      <section>
        <h3 id={`${id}-size`}>Font size</h3>
        <div className="line font-size">
          <input
            type="range"
            aria-labelledby={`${id}-size`}
            min={FONT_SIZES.smallest}
            max={FONT_SIZES.largest}
            value={fontSize}
            onChange={(event) => setAppearance({ fontSize: event.target.valueAsNumber })}
          />
          <span>{fontSize} px</span>
          <Button onClick={() => setAppearance({ fontSize: FONT_SIZES.default })}>Reset</Button>
        </div>
        <figure
          className="font-preview"
          aria-label="Preview"
          style={{ fontSize: TERMINAL_FONT_SIZE * textScale(appearance) }}
        >
          {"$ make test\n"}
          <span>{"✓ 128 passed\n"}</span>
          {"0O 1lI {} => ~/api"}
        </figure>
        <p className="hint">The size of terminal text at 100% zoom. Rows and columns stay the same.</p>
      </section>
      {isMac && (
        <section>
          <h3>Keyboard</h3>
          <label className="line">
            <input
              type="checkbox"
              checked={appearance.optionIsMeta === true}
              onChange={(event) => setAppearance({ optionIsMeta: event.target.checked })}
            />
            Option as Meta
          </label>
          <p className="hint">In terminals, Option+B then reaches the program as Meta+B, and no longer types “∫”.</p>
        </section>
      )}
    </>
  );
}
