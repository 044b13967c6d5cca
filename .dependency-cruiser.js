// Checks that imports in web/ point down: app, then features in their layers, then terminal, then core.
// Lazy imports and imports of types count too.
import { readFileSync } from "node:fs";

const featureLayers = JSON.parse(readFileSync(new URL("web/app/features.json", import.meta.url), "utf8"));

/** Folders under web/, lowest layer first. The two entry points belong to the top one. */
const layers = [
  ["core/"],
  ["terminal/"],
  ...featureLayers.map((names) => names.map((name) => `features/${name}/`)),
  ["app/|main\\.tsx$|login\\.ts$|plain\\.css$"],
];
const anyOf = (folders) => `^web/(${folders.join("|")})`;

export default {
  forbidden: [
    ...layers.flatMap((layer, index) =>
      layer.map((folder) => ({
        name: "imports-point-down",
        comment: "A folder may import only from lower layers. web/app/features.json has the layers of the features.",
        severity: "error",
        from: { path: anyOf([folder]) },
        to: { path: "^web/", pathNot: anyOf([folder, ...layers.slice(0, index).flat()]) },
      })),
    ),
    {
      name: "not-in-a-layer",
      comment: "Add the feature to web/app/features.json.",
      severity: "error",
      from: {},
      // The condition on dependents always holds. The rule needs one to apply to files and not to imports.
      module: { path: "^web/", pathNot: anyOf(layers.flat()), numberOfDependentsLessThan: 100 },
    },
    {
      name: "no-cycle",
      comment: "Within a folder too, since what such files see of each other depends on which one loads first.",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["dynamic-import", "type-only"] } },
    },
    {
      name: "unresolved",
      comment: "An import that can't be resolved can't be checked.",
      severity: "error",
      from: {},
      to: { couldNotResolve: true },
    },
  ],
  options: {
    // Packages, and the files outside web/ that are imported as text.
    exclude: ["node_modules", "\\?raw$"],
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "types", "default"] },
  },
};
