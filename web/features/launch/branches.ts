/** Checks a branch's name while it is typed. */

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
