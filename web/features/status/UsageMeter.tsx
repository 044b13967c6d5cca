/** Shows how many tokens a session has used, and how full its context is. */
import type { Session } from "#core";

/** About here an agent starts to compact its conversation. */
const NEARLY_FULL = 80;

/** Shows as much as is known. The meter needs the size of the context window. */
export function UsageMeter({ usage, isBrief = false }: { usage: Session["usage"]; isBrief?: boolean }) {
  const { context_tokens: used, context_window: size, input_tokens: input, output_tokens: output } = usage;
  if (used === null && (isBrief || (input === null && output === null))) return null;
  const percent = used === null || size === null ? null : Math.min(100, Math.round((100 * used) / size));
  const tokens = used === null ? describeTotals(usage) : `${formatTokens(used)} tokens`;
  return (
    <span
      className={percent !== null && percent >= NEARLY_FULL ? "usage" : "usage extra"}
      title={`Context: ${describeContext(usage)}\nTokens in all: ${describeTotals(usage)}`}
    >
      {(percent === null || !isBrief) && <span className={percent === null ? undefined : "optional"}>{tokens}</span>}
      {percent !== null && (
        <>
          {/* biome-ignore lint/a11y/useSemanticElements: each browser styles a meter element in its own way */}
          <span
            className="meter"
            role="meter"
            aria-label="Context"
            aria-valuenow={percent}
            data-full={percent >= NEARLY_FULL}
          >
            <span style={{ width: `${percent}%` }} />
          </span>
          {percent === 0 && used ? "<1" : percent}%
        </>
      )}
    </span>
  );
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

function formatTokens(count: number | null): string {
  return count === null ? "unknown" : COMPACT.format(count).replace("K", "k");
}

export function describeContext({ context_tokens: used, context_window: size }: Session["usage"]): string {
  return used === null ? "unknown" : `${formatTokens(used)}${size === null ? "" : ` of ${formatTokens(size)}`} tokens`;
}

export function describeTotals({ input_tokens: input, output_tokens: output }: Session["usage"]): string {
  return input === null && output === null ? "unknown" : `${formatTokens(input)} in, ${formatTokens(output)} out`;
}

export const HeaderUsage = ({ session }: { session: Session }) => <UsageMeter usage={session.usage} />;
