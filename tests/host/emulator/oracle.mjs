// Plays streams into @xterm/headless and describes the result.
// Each line of input is a JSON list of steps, and is answered by a line that lists one description for each "look",
// or that holds the error if xterm.js threw one.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import xterm from "@xterm/headless";
import { runnerImport } from "vite";

async function importFromPage(name) {
  const path = fileURLToPath(new URL(`../../../web/terminal/patches/${name}`, import.meta.url));
  return (await runnerImport(path, { configFile: false })).module;
}

const { applyEmulatorWidths } = await importFromPage("unicode.ts");
const { emulatorOptions, matchHostEmulator } = await importFromPage("emulation.ts");

// "stock" is xterm.js as it comes, "widths" adds the emulator's character widths, and "page" adds the patches too.
const SET_UP = process.argv[2];
const [SET_COLOR, RESTORE_COLOR] = [1, 2];
const INDEXED_COLORS = 256;
const FLAGS = ["Bold", "Dim", "Italic", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];
const DECORATIONS = ["Inverse", "Underline", "Strikethrough", "Overline"];

/** Links, margins, charsets and more have no public API, so this reads the core of the pinned version. */
class Viewer {
  title = "";
  sent = "";
  colors = {};
  clipboard = [];
  decoder = new TextDecoder();

  constructor(cols, rows) {
    this.terminal = new xterm.Terminal({ ...emulatorOptions, cols, rows, logLevel: "off" });
    this.core = this.terminal._core;
    if (SET_UP !== "stock") applyEmulatorWidths(this.terminal);
    if (SET_UP === "page") matchHostEmulator(this.terminal);
    this.terminal.onTitleChange((title) => (this.title = title));
    this.terminal.onData((data) => (this.sent += data));
    this.terminal.parser.registerOscHandler(52, (data) => this.clipboard.push(data) > 0);
    this.core._inputHandler.onColor((requests) => requests.forEach(this.changeColor, this));
  }

  changeColor({ type, index, color }) {
    if (type === SET_COLOR) this.colors[index] = color;
    else if (type !== RESTORE_COLOR) this.sent += `colour ${index}`;
    else if (index !== undefined) delete this.colors[index];
    else for (let each = 0; each < INDEXED_COLORS; each++) delete this.colors[each];
  }

  reset() {
    // CAN ends any sequence that is under way.
    this.core.writeSync("\x18\x1bc");
    this.decoder = new TextDecoder();
  }

  write(base64) {
    this.core.writeSync(this.decoder.decode(Buffer.from(base64, "base64"), { stream: true }));
  }

  describe() {
    const { terminal, core } = this;
    const { normal, active } = terminal.buffer;
    const lines = [...new Set([normal, active])].flatMap((buffer) => this.describeLines(buffer));
    const { cursorStyle, cursorBlink } = core.coreService.decPrivateModes;
    return {
      text: lines.map((line) => line.text),
      cursor: [active.cursorX, active.cursorY, core.coreService.isCursorHidden],
      modes: {
        ...terminal.modes,
        screen: active.type,
        newline: terminal.options.convertEol,
        mouseEncoding: core.coreMouseService.activeEncoding,
        margins: [core.buffer.scrollTop, core.buffer.scrollBottom],
      },
      styles: lines.map((line) => line.styles),
      wraps: lines.map((line) => line.wrapped),
      pen: [this.describeStyle(core._inputHandler._curAttrData), core._charsetService.charset?.q],
      cursorShape: [cursorStyle ?? terminal.options.cursorStyle, cursorBlink ?? terminal.options.cursorBlink],
      tabs: Object.keys(core.buffer.tabs).filter((x) => x > 0 && x < terminal.cols - 1),
      title: this.title,
      colors: this.colors,
      sent: this.sent,
      clipboard: this.clipboard,
    };
  }

  describeLines(buffer) {
    const cell = buffer.getNullCell();
    return Array.from({ length: buffer.length }, (_, y) => {
      const line = buffer.getLine(y);
      const styles = [];
      for (let x = 0, previous = ""; x < this.terminal.cols; x++) {
        line.getCell(x, cell);
        const style = cell.isAttributeDefault() ? "" : this.describeStyle(cell);
        if (style !== previous) styles.push(`${x}:${style}`);
        previous = style;
      }
      const text = line.translateToString(false, 0, this.terminal.cols).replace(/ +$/, "");
      // The first row has no row above it to continue.
      return { text, styles: styles.join(" "), wrapped: y > 0 && line.isWrapped };
    });
  }

  /** What shows of a style. `31` and `38;5;1` are one colour, and an empty cell draws no foreground. */
  describeStyle(cell) {
    const color = (isRgb, value) => (isRgb ? `#${value.toString(16)}` : value);
    const parts = cell.isBgDefault() ? [] : [`bg=${color(cell.isBgRGB(), cell.getBgColor())}`];
    const link = cell.hasExtendedAttrs() && this.core._oscLinkService.getLinkData(cell.extended.urlId);
    const isDecorated = link || DECORATIONS.some((flag) => cell[`is${flag}`]());
    if (cell.getChars?.() === "" && !isDecorated) return parts.join();
    if (!cell.isFgDefault()) parts.push(`fg=${color(cell.isFgRGB(), cell.getFgColor())}`);
    parts.push(...FLAGS.filter((flag) => cell[`is${flag}`]()));
    if (cell.isUnderline()) {
      const underlineColor = color(cell.isUnderlineColorRGB(), cell.getUnderlineColor());
      parts.push(`underline=${cell.getUnderlineStyle()}/${underlineColor}`);
    }
    if (link) parts.push(link.uri);
    return parts.join();
  }
}

function play([size, ...steps]) {
  const viewer = new Viewer(...size);
  const descriptions = [];
  for (const step of steps) {
    if (step === null) descriptions.push(JSON.stringify(viewer.describe()));
    else if (step === false) viewer.reset();
    else if (Array.isArray(step)) viewer.terminal.resize(...step);
    else viewer.write(step);
  }
  viewer.terminal.dispose();
  return `[${descriptions.join()}]`;
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(play(JSON.parse(line)));
  } catch (error) {
    console.log(JSON.stringify(error.stack));
  }
}
