/**
 * Loads the features that features.json lists. Each line there is a layer, lowest first, and a feature may import only
 * from lower layers. A feature that others merely import from needs no index file.
 */
import type { Feature } from "#core";
import layers from "./features.json";

const indexes = import.meta.glob<Feature>("../features/*/index.{ts,tsx}", { eager: true, import: "default" });

export const features = layers
  .flat()
  .flatMap((name) => indexes[`../features/${name}/index.ts`] ?? indexes[`../features/${name}/index.tsx`] ?? []);
