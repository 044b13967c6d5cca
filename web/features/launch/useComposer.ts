/** Holds the composer's draft, works out what it would start, and starts that. */
import { useEffect, useEffectEvent, useRef } from "react";
import { flushSync } from "react-dom";
import { create } from "zustand";
import { type Agent, api, byId, editDraft, idsOf, useDraft, useHasModule } from "#core";
import { notifyBriefly, showError } from "#core/ui";
import { hasCapability, isMissing, refreshCatalog, useAgentsIn } from "../agents/catalog";
import { type AgentPicker, findModel } from "../agents/choices";
import {
  clearAttachments,
  firstPromptOn,
  forgetAttachments,
  uploadedFiles,
  useAttachments,
} from "../input/Attachments";
import { currentProject, onMachine, showProject, useCurrentProject } from "../projects/projects";
import { firstSession, showTask } from "../tasks/actions";
import { TASKS_MODULE, useTaskStore } from "../tasks/tasks";
import {
  addTask,
  closeComposer,
  defaultFolder,
  folderOrHome,
  lastAgents,
  lastUsedWorktree,
  leaveGivenFolder,
  NO_PROMPT,
  openSession,
  placeDraftOf,
  promptDraftOf,
  readPrompt,
  rememberLaunch,
  rememberPrompted,
  rememberWorktree,
  USUAL_PLACE,
  useComposing,
} from "./launch";
import { NO_REPOSITORY, settingsOf, useWorktreeOffer } from "./worktree";

/** The prompts that are on their way to the server. A composer that is opened meanwhile still holds the last. */
const useStarting = create<string[]>(() => []);

export const takesPrompt = (agent: Agent) => hasCapability(agent, "prompt");

/** Returns the agents that were last used. Once there is a prompt, a shell gives way to those that can take it. */
function usualAgents(installed: Agent[], hasPrompt: boolean): Agent[] {
  const { started, prompted } = lastAgents();
  const last = installed.find(({ id }) => id === started) ?? installed[0];
  const team = prompted.flatMap((id) => installed.find((agent) => agent.id === id) ?? []);
  if (!last || team.includes(last)) return team;
  if (!hasPrompt || takesPrompt(last)) return [last];
  return team.length > 0 ? team : [installed.find(takesPrompt) ?? last];
}

async function whileStarting<Result>(prompt: string, start: () => Promise<Result>): Promise<Result> {
  useStarting.setState((prompts) => [...prompts, prompt], true);
  try {
    return await start();
  } finally {
    useStarting.setState((prompts) => prompts.filter((each) => each !== prompt), true);
  }
}

export type ComposerState = ReturnType<typeof useComposer>;

/** `edited` is the id of the saved draft that this replaces. */
export function useComposer(edited: string | null) {
  const project = useCurrentProject();
  const [draft, edit, discard] = useDraft(promptDraftOf(edited), NO_PROMPT);
  const [place, editPlace, discardPlace] = useDraft(placeDraftOf(project, edited), USUAL_PLACE);
  const attachments = useAttachments(firstPromptOn(project.machine, edited), project.machine);
  const hasPrompt = draft.prompt.trim() !== "" || attachments.count > 0;
  const folder = place.folder ?? place.givenFolder ?? defaultFolder(project);
  const cwd = folderOrHome(folder);
  const hasTasks = useHasModule(TASKS_MODULE);
  const { reply, confirmOffer } = useWorktreeOffer(cwd, hasTasks);

  const allAgents = useAgentsIn(cwd);
  const installed = allAgents?.filter((agent) => !isMissing(agent)) ?? [];
  const ticked = draft.agents?.flatMap((id) => installed.find((agent) => agent.id === id) ?? []) ?? [];
  const wanted = ticked.length > 0 ? ticked : usualAgents(installed, hasPrompt);
  // A choice that is only remembered gives way where it can't apply. One that was made just now gets an error.
  const isPlainFolder = !hasTasks || (reply !== undefined && !reply.offer && !reply.problem);
  const isAlone =
    !hasTasks || (ticked.length === 0 && (isPlainFolder || !(place.inWorktree ?? lastUsedWorktree(project))));
  const agents = isAlone ? wanted.slice(0, 1) : wanted;
  const isChosen = place.inWorktree === true || ticked.length > 1;
  const isUsual = place.inWorktree === null && lastUsedWorktree(project) && agents.every(takesPrompt) && !isPlainFolder;
  const inWorktree = hasTasks && (isChosen || isUsual || agents.length > 1);
  const isPrompted = agents.length > 0 && agents.every(takesPrompt);
  const isForOtherProject = hasPrompt && draft.project !== null && draft.project !== project.id;
  const missingAgents = (allAgents && draft.agents?.filter((id) => !idsOf(installed).includes(id))) ?? [];
  const isStarting = useStarting((prompts) => draft.prompt.trim() !== "" && prompts.includes(draft.prompt));
  /** Each chosen agent's row puts its picker here. */
  const pickers = useRef(new Map<string, AgentPicker>()).current;

  // Choices stay with what was typed, so that a prompt that was kept doesn't start with others.
  const onClose = useEffectEvent(() => {
    if (edited) return;
    const hasTypedModel = agents.some(({ id, models }) => {
      const model = draft.preferences[id]?.model;
      return model && !findModel(models.items, model);
    });
    if (hasPrompt) {
      if (isPrompted) edit({ agents: draft.agents ?? idsOf(agents) });
      if (isPrompted && !isForOtherProject) editPlace({ inWorktree, ...(place.givenFolder === null && { folder }) });
      leaveGivenFolder();
    } else if (!hasTypedModel && place.folder === null && Object.keys(place.worktrees).length === 0) {
      discard();
      discardPlace();
    }
  });
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
      onClose();
    },
    [],
  );

  // Another tab has ended the edit, or removed its project. What is left would start somewhere else.
  const isEditGone = edited !== null && !(draft.isEdit && place.inWorktree !== null);
  useEffect(() => {
    if (isEditGone) closeComposer();
  }, [isEditGone]);

  function setPrompt(prompt: string) {
    edit({ prompt, tried: null, ...(!hasPrompt && { project: project.id }) });
  }

  function discardEdit() {
    flushSync(closeComposer);
    discard();
    discardPlace();
    clearAttachments(attachments.owner);
  }

  function chooseProject(id: string) {
    showProject(id);
    edit({ project: id });
    const { inWorktree } = place;
    if (inWorktree || edited) editDraft(placeDraftOf(currentProject(), edited), USUAL_PLACE, { inWorktree });
  }

  /** Returns the final choices. A quick Enter may come before the repository has been read. */
  async function confirm() {
    const known = inWorktree ? await confirmOffer() : null;
    if (known && !known.offer && (known.problem || isChosen)) throw new Error(known.problem ?? NO_REPOSITORY);
    const settings = known?.offer ? settingsOf(known.offer, place) : null;
    const chosen = settings ? agents : agents.slice(0, 1);
    const confirmed = await Promise.all(
      chosen.map(async ({ id }) => ({ agent: id, ...(await (pickers.get(id) as AgentPicker).confirm()) })),
    );
    const [first, ...others] = confirmed;
    if (!first) throw new Error("No agent has been found yet, so nothing was started.");
    return { first, others, settings, prompt: isPrompted && draft.prompt.trim() ? draft.prompt : undefined };
  }

  /** Starts it, or saves it as a draft. Returns the session to go to. */
  async function submit(start: "now" | "draft"): Promise<string | null> {
    if (edited && !(hasPrompt && agents.every(takesPrompt)))
      throw new Error("A draft needs a prompt, and an agent that takes one.");
    const { first, others, settings, prompt } = await confirm();
    const files = isPrompted ? await uploadedFiles(attachments.owner) : [];
    if (!isOpen.current) return null;
    const requests = [first, ...others].map(({ agent, choices, revision }) => ({ agent, ...choices, revision }));
    const common = { cwd, project: project.id, files };

    async function send(): Promise<string | null> {
      if (!settings && start === "draft") throw new Error(NO_REPOSITORY);
      if (!settings) return openSession({ ...common, ...requests[0], agent: first.agent, prompt });
      const request = { ...common, ...settings, title: draft.title, prompt: prompt ?? "", agents: requests, start };
      const task = await addTask(request, edited);
      const action = { label: "Details", run: () => showTask(task) };
      if (start === "draft") notifyBriefly({ kind: "info", text: `Saved “${task.title}” as a draft.`, action });
      return firstSession(task);
    }
    const session = await whileStarting(prompt ?? "", send).catch((error) => {
      if (!isOpen.current) showError(error);
      throw error;
    });

    if (edited && useTaskStore.getState().tasks[edited]?.state === "draft")
      api.DELETE("/api/tasks/{id}", byId(edited)).catch(showError);
    for (const { remember } of [first, ...others]) remember();
    const isGiven = place.givenFolder !== null && place.folder === null;
    rememberLaunch(project, first.agent, isGiven ? null : cwd);
    if (isPrompted && !isGiven && !isPlainFolder) {
      rememberPrompted(requests.map(({ agent }) => agent));
      rememberWorktree(project, settings !== null);
    }
    // At once, or a user who had clicked in the dialog would seem to have gone on to type there.
    if (isOpen.current) flushSync(closeComposer);
    forgetAttachments(attachments.owner, files);
    // What has been written while this started is for the next one, with its choices.
    if (readPrompt(edited).prompt !== draft.prompt || (useComposing.getState().isOpen && !prompt)) return session;
    if (isPrompted || !hasPrompt) {
      discard();
      discardPlace();
    } else {
      // This agent took no prompt, so that stays.
      edit({ agents: null });
      discardPlace();
      leaveGivenFolder();
    }
    return session;
  }

  async function savePreset(label: string): Promise<void> {
    const { first, others, settings, prompt } = await confirm();
    const more_agents = others.map(({ agent, choices }) => ({ agent, ...choices }));
    // A new branch's name can be used only once.
    const task = settings && { ...settings, branch: settings.existing ? settings.branch : undefined, more_agents };
    const body = { agent: first.agent, ...first.choices, cwd, prompt, label, task };
    await api.POST("/api/presets", { ...onMachine(project.machine), body });
    await refreshCatalog();
  }

  return {
    ...{ edited, discardEdit, project, draft, edit, place, editPlace, folder, cwd, attachments, pickers },
    ...{ setPrompt, chooseProject, submit, savePreset, isForOtherProject, missingAgents, isStarting },
    ...{ allAgents, installed, agents, hasTasks, reply, inWorktree, hasPrompt, isPrompted },
  };
}
