/** Turns a request into text to show, and typed text into an answer. */
import type { AgentRequest, Question } from "#core";

/** Returns a request's heading. If the summary repeats the detail, that is just the tool's name. */
export function requestHeading({ summary, detail, diff }: Pick<AgentRequest, "summary" | "detail" | "diff">): string {
  const [, tool, subject] = /^(.+?): (.+?)…?$/s.exec(summary) ?? [];
  return tool && subject && (diff || detail.startsWith(subject)) ? tool : summary;
}

/** Lists what adds to a request's risk, besides its command or diff. `cwd` is the session's folder. */
export function requestRisks({ notes, folder }: Pick<AgentRequest, "notes" | "folder">, cwd: string): string[] {
  return [...new Set([...notes, ...(folder && folder !== cwd ? [`Runs in ${folder}`] : [])])];
}

/** Returns a request as one text. The risks come first, so that a truncated card keeps them. */
export function requestText(request: AgentRequest, cwd: string): string {
  const { summary, detail, diff } = request;
  const body = diff ? detail : summary.includes(detail) ? summary : `${requestHeading(request)}\n${detail}`;
  return [...requestRisks(request, cwd), body].join("\n");
}

/** Turns typed text into an answer. An option's label in any case picks it, as does a list of labels if allowed. */
export function answerFrom({ options, multiple }: Question, words: string): string[] {
  const labelFor = (text: string) => {
    const alike = options.filter(({ label }) => label.toLowerCase() === text.trim().toLowerCase());
    return alike.length === 1 ? alike[0]?.label : undefined;
  };
  const whole = labelFor(words);
  if (whole) return [whole];
  const listed = words.split(",").map(labelFor);
  return multiple && listed.every((each) => each !== undefined) ? [...new Set(listed)] : [words.trim()];
}

/** Escapes invisible and reordering characters, with which one command could pass for another. */
export function escapeInvisible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);
}
