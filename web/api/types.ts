/** Short names for the server's types. `make types` generates the schema from its operations. */
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Agent = Schemas["Agent"];
export type ClientMessage = Schemas["ClientMessage"];
export type Placement = Schemas["Node"];
export type ServerMessage = Schemas["ServerMessage"];
export type Session = Schemas["Session"];
export type Status = Schemas["Status"];
export type State = Status["state"];
export type Grid = Pick<Session, "cols" | "rows">;
