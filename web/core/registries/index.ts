/** The registries through which features add to the page. */
export * from "./commands";
export * from "./Registry";
export * from "./slots";
