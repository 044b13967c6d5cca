/** The API, socket, store and registries, imported as `#core`. */
export * from "./api/client";
export * from "./api/errors";
export * from "./api/query";
export * from "./api/signIn";
export * from "./api/types";
export * from "./collections";
export * from "./drafts";
export * from "./format";
export * from "./keyboard";
export * from "./registries/commands";
export * from "./registries/Registry";
export * from "./registries/slots";
export * from "./socket/connection";
export * from "./socket/ServerSocket";
export * from "./storage";
export * from "./store";
export * from "./views";
