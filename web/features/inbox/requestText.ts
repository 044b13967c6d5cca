/** Turns a request into text to show, and typed text into an answer. */
import type { AgentRequest, Question } from "../../core/api";

/** A summary is often the tool's name and then its detail, which need not be shown twice. */
export function requestHeading({ summary, detail, diff }: Pick<AgentRequest, "summary" | "detail" | "diff">): string {
  const [, tool, subject] = /^(.+?): (.+?)…?$/s.exec(summary) ?? [];
  return tool && subject && (diff || detail.startsWith(subject)) ? tool : summary;
}

/** All beside its command or diff that bears on the risk. `cwd` is the session's own folder. */
export function requestRisks({ notes, folder }: Pick<AgentRequest, "notes" | "folder">, cwd: string): string[] {
  return [...new Set([...notes, ...(folder && folder !== cwd ? [`Runs in ${folder}`] : [])])];
}

/** All that a request shows, as one text. The risks come first, where a card that cuts it short keeps them. */
export function requestText(request: AgentRequest, cwd: string): string {
  const { summary, detail, diff } = request;
  const body = diff ? detail : summary.includes(detail) ? summary : `${requestHeading(request)}\n${detail}`;
  return [...requestRisks(request, cwd), body].join("\n");
}

/** Words that are an option's label, in whatever case, choose that option. So does a list of labels, where one may. */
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

/** Spells out characters that draw nothing or reorder their neighbours, with which a command could pass for another. */
export function escapeInvisible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);
}
