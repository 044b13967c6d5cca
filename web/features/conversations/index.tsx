/** The conversations feature: resuming, forking and parking a session, and switching its model. */
import "./conversations.css";
import { CircleParking, Cpu, FolderGit2, GitFork, Play, RotateCw } from "lucide-react";
import {
  commands,
  type Feature,
  revealNode,
  type Session,
  sessionCommands,
  sessionHeaderItems,
  sidebarItems,
  terminalOverlays,
} from "#core";
import { showDialog, showError } from "#core/ui";
import { hasCapability } from "../agents/catalog";
import { checkouts } from "../checkouts";
import { agentOf, allSessions, isInTurn } from "../sessions/sessions";
import {
  fork,
  forkIntoWorktree,
  park,
  RestartButton,
  ResumeAll,
  ResumeBar,
  restartSession,
  resumeAll,
} from "./actions";

function canSwitchModel(session: Session): boolean {
  const agent = agentOf(session);
  return agent !== undefined && hasCapability(agent, "models") && !session.sign_in;
}

export default {
  registers: [
    sidebarItems.item(ResumeAll, 20),
    sessionHeaderItems.item(RestartButton, 70),
    terminalOverlays.item(ResumeBar),
    commands.entries({
      title: "Resume all",
      icon: Play,
      section: "Conversation",
      isOffered: () => allSessions().some(({ lost, stall }) => lost && stall),
      run: () => resumeAll().catch(showError),
    }),
    sessionCommands.entries(
      {
        title: "Start again",
        icon: RotateCw,
        section: "Conversation",
        keywords: "resume restart",
        isOffered: ({ status }) => status.state === "exited",
        order: -2,
        run(session) {
          revealNode(session.id); // Its terminal gets the keyboard, and this may come from the sidebar.
          restartSession(session);
        },
      },
      {
        title: "Fork",
        icon: GitFork,
        keywords: "branch copy",
        section: "Conversation",
        isOffered: ({ can_branch }) => can_branch,
        run: fork,
      },
      {
        title: "Fork into a worktree",
        icon: FolderGit2,
        keywords: "branch copy attempt",
        section: "Conversation",
        isOffered: ({ id, can_branch }) => can_branch && id in checkouts.get(),
        run: forkIntoWorktree,
      },
      {
        title: "Switch model…",
        icon: Cpu,
        section: "Conversation",
        isOffered: canSwitchModel,
        run({ id }) {
          revealNode(id);
          showDialog(import("./SwitchModelDialog").then(({ SwitchModelDialog }) => <SwitchModelDialog id={id} />));
        },
      },
      {
        title: "Park",
        icon: CircleParking,
        section: "Conversation",
        hint: "Frees its memory",
        isOffered: ({ can_park }) => can_park,
        obstacle: ({ status }) => (isInTurn(status) ? "After this turn" : null),
        run: park,
      },
    ),
  ],
} satisfies Feature;
