/** The prompts feature: prompting several agents at once, and queueing follow-ups. */
import { ListEnd, Send } from "lucide-react";
import { commands, type Feature, sessionCommands, sessionFooterItems, sessionRowItems, useFocus } from "#core";
import { showApiError } from "#core/ui";
import { selectionActions } from "../canvas/registries";
import { allSessions, isSession, runsShell } from "../sessions/sessions";
import { FollowUps, followUps, HeldFollowUps, openBroadcastDialog, openFollowUps, withQueue } from "./followUps";

const reload = () => followUps.reload().catch(showApiError);

export default {
  module: "prompts",
  registers: [
    // First, since only one line fits above the next node, and this one is shown nowhere else.
    sessionFooterItems.item(FollowUps, 10),
    sessionRowItems.item(HeldFollowUps, 30),
    selectionActions.entries({
      label: "Send prompt",
      isOffered: (ids) => ids.some(isSession),
      run: openBroadcastDialog,
    }),
    commands.entries({
      title: "Prompt several agents…",
      icon: Send,
      section: "Conversation",
      keywords: "send broadcast selected all many",
      isOffered: () => allSessions().length > 0,
      run: () => openBroadcastDialog(useFocus.getState().selected),
    }),
    sessionCommands.entries({
      title: "Queue a follow-up…",
      icon: ListEnd,
      section: "Conversation",
      order: -1,
      keywords: "prompt later when done held",
      // A shell that has a status may be running an agent.
      isOffered: (session) =>
        session.id in followUps.get() ||
        (!session.sign_in && (!runsShell(session) || session.status.source !== "process")),
      run: ({ id }) => openFollowUps(id),
    }),
  ],
  onMessage: {
    hello: reload,
    machines: reload,
    follow_ups: ({ queue }) => followUps.update((all) => withQueue(all, queue)),
  },
} satisfies Feature;
