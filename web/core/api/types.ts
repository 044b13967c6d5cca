/** Short names for the server's types. `make types` generates the schema, and only this file uses its names. */
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Account = Schemas["Account"];
export type Agent = Schemas["Agent"];
export type Alert = Schemas["Alert"];
export type AlertSettings = Schemas["AlertSettings"];
export type Attempt = Schemas["Attempt"];
export type ChangedFile = Schemas["ChangedFile"];
export type Checkout = Schemas["Checkout"];
export type ClientMessage = Schemas["ClientMessage"];
export type ClosedNode = Schemas["ClosedNode"];
export type Config = Schemas["Config"];
export type Device = Schemas["Device"];
export type Diff = Schemas["Diff"];
export type Excerpt = Schemas["Excerpt"];
export type FilePatch = Schemas["FilePatch"];
export type FollowUpQueue = Schemas["FollowUpQueue"];
export type HealthNotice = Schemas["Notice"];
export type LineComment = Schemas["LineComment"];
export type Link = Schemas["Link"];
export type Machine = Schemas["Machine"];
export type Mode = Schemas["Mode"];
export type Model = Schemas["Model"];
export type OfferReply = Schemas["OfferReply"];
export type Preset = Schemas["Preset"];
export type Project = Schemas["Project"];
export type PromptResult = Schemas["PromptResult"];
export type Question = Schemas["Question"];
export type SearchHit = Schemas["SearchHit"];
export type Sent = Schemas["Sent"];
export type ServerMessage = Schemas["ServerMessage"];
export type Session = Schemas["Session"];
export type SignInLink = Schemas["SignInLink"];
export type Status = Schemas["Status"];
export type Task = Schemas["Task"];
export type TaskDraft = Schemas["TaskDraft"];
export type TaskRequest = Schemas["TaskRequest"];
export type ToolUse = Schemas["ToolUse"];
export type TranscriptEntry = Schemas["TranscriptEntry"];
export type UploadedFile = Schemas["Upload"];
export type Worktree = Schemas["Worktree"];
export type WorktreeOffer = Schemas["WorktreeOffer"];
export type AgentEntry = Schemas["CustomAgent"];
export type AgentRequest = Schemas["Request"];
export type CanvasNode = Schemas["Node"];
export type LaunchRequest = Schemas["OpenRequest"];
export type TranscriptPage = Schemas["Transcript"];

export type RestartRequest = Omit<Schemas["RestartRequest"], "id">;
export type State = Status["state"];
export type Grid = Pick<Session, "cols" | "rows">;
export type DiffBase = Diff["against"];
export type DiffSide = LineComment["side"];
/** Lines on one side of a file, with the text by which they are found again after an edit. */
export type LineRange = Pick<LineComment, "side" | "start" | "lines">;
