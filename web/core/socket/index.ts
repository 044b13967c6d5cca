/** The WebSocket to the server. */
export * from "./connection";
export * from "./ServerSocket";
