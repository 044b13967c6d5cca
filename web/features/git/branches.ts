/** Checks and suggests branch names. */

const MAX_WORDS = 4;
const MAX_WORD_LENGTH = 20;
const STOP_WORDS = new Set("a an and for in is it of on please that the this to with".split(" "));
/** What `git check-ref-format` refuses. The server has the last word. */
const ILLEGAL = /[\s~^:?*[\\\p{Cc}]|\.\.|@\{|\/\/|^[-/]|(^|\/)\.|\.lock(\/|$)|[./]$|^(@|HEAD)$/u;

/** Finds a branch that rules out `name`. A branch is a file, so `a` rules out `a/b`, and on some disks `A`. */
function conflictingBranch(name: string, branches: string[]): string | undefined {
  const asFolder = (branch: string) => `${branch.toLowerCase()}/`;
  return branches.find(
    (each) => asFolder(each).startsWith(asFolder(name)) || asFolder(name).startsWith(asFolder(each)),
  );
}

export function branchNameError(name: string, branches: string[]): string | null {
  if (ILLEGAL.test(name)) return "That is not a valid branch name. Use letters, digits, - _ and /.";
  const rival = conflictingBranch(name, branches);
  return rival ? `There is a branch ${rival} already.` : null;
}

/** Suggests an unused name from the first words of the prompt, or else from the agent's id. */
export function suggestBranch(prompt: string, agent: string, local: string[], remote: string[]): string {
  const taken = [...local, ...remote, ...remote.map((branch) => branch.slice(branch.indexOf("/") + 1))];
  const stem = slugOf(prompt);
  for (let number = 1; ; number++) {
    const name = stem && number === 1 ? stem : `${stem || slugOf(agent) || "work"}-${number}`;
    if (!conflictingBranch(name, taken)) return name;
  }
}

function slugOf(text: string): string {
  const words =
    text
      .slice(0, 500)
      .toLowerCase()
      .replace(/['’]/g, "")
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const keywords = words.filter((word) => !STOP_WORDS.has(word) && word.length <= MAX_WORD_LENGTH);
  return keywords.slice(0, MAX_WORDS).join("-");
}
