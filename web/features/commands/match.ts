/** Matches typed words against entries, ignoring order, letter case and accents. */

export interface Searchable {
  title: string;
  /** What else it is found by. */
  words: string;
}

export function foldText(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replaceAll("ß", "ss");
}

export const wordsOf = (query: string) => foldText(query).split(/\s+/).filter(Boolean);

function scoreOf(word: string, title: string, others: string): number {
  if (title.startsWith(word)) return 4;
  if (title.split(/[\s/_.:“-]/).some((part) => part.startsWith(word))) return 3;
  return title.includes(word) ? 2 : others.includes(word) ? 1 : 0;
}

/** Returns a function that gives those with every word of a query, best first. Equals keep their order. */
export function createMatcher<Item extends Searchable>(items: Item[]) {
  const folded = items.map((item) => ({ item, title: foldText(item.title), others: foldText(item.words) }));
  return (query: string) => {
    const words = wordsOf(query);
    const found = folded.flatMap(({ item, title, others }) => {
      const scores = words.map((word) => scoreOf(word, title, others));
      const bonus = title.replace(/\.+$/, "") === words.join(" ") ? 1 : 0;
      return scores.includes(0) ? [] : [{ item, score: scores.reduce((sum, each) => sum + each, bonus) }];
    });
    return found.sort((a, b) => b.score - a.score);
  };
}

const LEAD = 30;
const MAX_LENGTH = 300;

/** The first line with `needle`, as what is before it, itself and what is after it. */
export function excerpt(text: string, needle: string): [string, string, string] | null {
  const line = text.split("\n").find((each) => foldText(each).includes(needle));
  if (line === undefined) return null;
  const characters = [...line];
  const at = foldText(line).indexOf(needle);
  let [start, end, length] = [0, 0, 0];
  for (const character of characters) {
    const size = foldText(character).length;
    if (size > 0 && length >= at + needle.length) break;
    length += size;
    end += 1;
    if (length <= at) start = end;
  }
  const part = (from: number, to: number) => characters.slice(Math.max(0, from), to).join("");
  return [(start > LEAD + 1 ? "…" : "") + part(start - LEAD - 1, start), part(start, end), part(end, end + MAX_LENGTH)];
}
