/** The transcripts feature: reading a session's conversation as text. */
import { MessagesSquare } from "lucide-react";
import { type Feature, sessionCommands } from "#core";
import { showDialog } from "#core/ui";

export default {
  module: "reading",
  registers: [
    sessionCommands.entries({
      title: "Read conversation",
      icon: MessagesSquare,
      section: "Conversation",
      order: -1,
      keywords: "transcript history messages chat text copy",
      run: ({ id }) =>
        showDialog(import("./TranscriptView").then(({ TranscriptDialog }) => <TranscriptDialog id={id} />)),
    }),
  ],
} satisfies Feature;
