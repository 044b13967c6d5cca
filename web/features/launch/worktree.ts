/** Reads what a repository offers for a new worktree, and combines that with the user's edits. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, bodyOf, messageOf, type OfferReply, useDebounced, type WorktreeOffer } from "#core";
import { useCurrentProject } from "../projects/projects";
import type { PlaceDraft, WorktreeDraft } from "./launch";

export const NO_REPOSITORY = "The folder is not in a git repository.";

/** Each offer takes several git calls, so it waits for a pause in the typing. */
const TYPING_MS = 150;

type FolderOffer = OfferReply & { cwd: string; machine: string };

async function fetchOffer(query: { cwd: string; machine: string }, signal?: AbortSignal): Promise<FolderOffer> {
  return { ...(await bodyOf(api.GET("/api/worktrees/offer", { params: { query }, signal }))), ...query };
}

/** `reply` may be an earlier folder's, while the next one loads. `confirmOffer` gives that of the current one. */
export function useWorktreeOffer(typed: string, isWanted: boolean) {
  const { machine } = useCurrentProject();
  const cwd = useDebounced(typed, TYPING_MS);
  const { data, error } = useQuery({
    queryKey: ["worktree-offer", machine, cwd],
    queryFn: ({ signal }) => fetchOffer({ cwd, machine }, signal),
    placeholderData: keepPreviousData,
    enabled: isWanted,
  });
  const reply = error ? { cwd, machine, offer: null, problem: messageOf(error) } : data;
  const isCurrent = reply?.cwd === typed && reply.machine === machine;
  const confirmOffer = async () => (isCurrent && reply.offer ? reply : fetchOffer({ cwd: typed, machine }));
  // That an earlier folder was no repository says nothing about this one.
  return { reply: isCurrent || reply?.offer ? reply : undefined, confirmOffer };
}

export function draftOf({ root, base, location, copies, set_up }: WorktreeOffer, place: PlaceDraft): WorktreeDraft {
  return { branch: "", existing: null, base: base ?? "", location, copies, set_up, ...place.worktrees[root] };
}

export function settingsOf(offer: WorktreeOffer, place: PlaceDraft) {
  const { branch, existing, base, ...settings } = draftOf(offer, place);
  if (existing === "") throw new Error("Choose the branch to work on.");
  return existing === null
    ? { ...settings, existing: false, branch: branch.trim() || undefined, base: base || undefined }
    : { ...settings, existing: true, branch: existing };
}
