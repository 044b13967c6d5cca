/** Calls to the server: the HTTP client, its types and errors, and TanStack Query. */
export * from "./client";
export * from "./errors";
export * from "./query";
export * from "./signIn";
export * from "./types";
