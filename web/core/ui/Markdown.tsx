/** Renders Markdown, with any HTML left as text. The parser is large, so import this file lazily. */
import "./markdown.css";
import { type ComponentProps, memo } from "react";
import ReactMarkdown from "react-markdown";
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

function TaskCheckbox({ checked }: ComponentProps<"input">) {
  return <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />;
}

const COMPONENTS = { a: SafeLink, img: ImageLink, pre: CodeBlock, input: TaskCheckbox };

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
