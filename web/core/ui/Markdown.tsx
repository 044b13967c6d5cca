/** Renders Markdown, with any HTML left as text. The parser is large, so import this file lazily. */
import "./markdown.css";
import { type ComponentProps, createContext, memo, useContext } from "react";
import ReactMarkdown, { type ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";

function SafeLink({ href, children }: ComponentProps<"a">) {
  if (!/^(https?|mailto):/i.test(href ?? "")) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** Shows an image as a link. Loading it would tell its host what an agent has put in the URL. */
function ImageLink({ src, alt }: ComponentProps<"img">) {
  return <SafeLink href={src}>{alt || "Image"}</SafeLink>;
}

/** A code block can scroll, so the keyboard must be able to reach it. */
function CodeBlock({ children }: ComponentProps<"pre">) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
  return <pre tabIndex={0}>{children}</pre>;
}

/** Ticks or clears the box of the list item that starts at an offset in the text. Null if the text is read-only. */
const ToggleTask = createContext<((offset: number) => void) | null>(null);
const ItemOffset = createContext(0);

function ListItem({ node, ...props }: ComponentProps<"li"> & ExtraProps) {
  return (
    <ItemOffset value={node?.position?.start.offset ?? 0}>
      <li {...props} />
    </ItemOffset>
  );
}

function TaskCheckbox({ checked }: ComponentProps<"input">) {
  const toggle = useContext(ToggleTask);
  const offset = useContext(ItemOffset);
  return (
    <input
      type="checkbox"
      checked={checked}
      disabled={!toggle}
      aria-label={checked ? "Done" : "To do"}
      onChange={() => toggle?.(offset)}
      onDoubleClick={(event) => event.stopPropagation()}
    />
  );
}

function withTaskToggled(text: string, offset: number): string {
  const toggle = (box: string) => (/x/i.test(box) ? "[ ]" : "[x]");
  return text.slice(0, offset) + text.slice(offset).replace(/\[[\sx]\]/i, toggle);
}

interface SyntaxNode {
  type: string;
  value?: string;
  children?: SyntaxNode[];
}

/** Turns each line ending inside a paragraph into a break. Plain Markdown would join the lines. */
function addBreaks(node: SyntaxNode): void {
  if (!node.children) return;
  node.children = node.children.flatMap((child) => {
    addBreaks(child);
    if (child.type !== "text") return child;
    return (child.value ?? "")
      .split(/\r?\n/)
      .flatMap((value, index) => [...(index ? [{ type: "break" }] : []), { type: "text", value }]);
  });
}

const COMPONENTS = { a: SafeLink, img: ImageLink, pre: CodeBlock, li: ListItem, input: TaskCheckbox };

interface Props {
  text: string;
  keepsLineBreaks?: boolean;
  /** Lets the reader tick task boxes, and gets the changed text. */
  onChange?(text: string): void;
}

export const Markdown = memo(function Markdown({ text, keepsLineBreaks, onChange }: Props) {
  return (
    <div className="markdown">
      <ToggleTask value={onChange ? (offset) => onChange(withTaskToggled(text, offset)) : null}>
        <ReactMarkdown
          remarkPlugins={keepsLineBreaks ? [remarkGfm, () => addBreaks] : [remarkGfm]}
          components={COMPONENTS}
        >
          {text}
        </ReactMarkdown>
      </ToggleTask>
    </div>
  );
});
