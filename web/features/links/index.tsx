/** The links feature: letting one session read or prompt another, or read or edit a note. */
import { Waypoints } from "lucide-react";
import { useEffect } from "react";
import { type Feature, type Link, sessionCommands, sessionHeaderItems } from "#core";
import { lazyComponent, showError } from "#core/ui";
import { canvasLayers, sessionHandles } from "../canvas/registries";
import { LinkHandle, showLinks, useEdgeDrag, useLinkStore } from "./links";
import { ToolConnection } from "./ToolConnection";

const LazyEdges = lazyComponent(
  async () => (await import("./Edges")).Edges,
  ({ hasFailed }) => {
    useEffect(() => (hasFailed ? showError("The links could not be drawn. Reload the page.") : undefined), [hasFailed]);
    return null;
  },
);

function EdgeLayer() {
  const hasLinks = useLinkStore(({ links }) => links.length > 0);
  const isDrawing = useEdgeDrag((drawing) => drawing !== null);
  return (hasLinks || isDrawing) && <LazyEdges />;
}

const setLinks = ({ links }: { links: Link[] }) => useLinkStore.setState({ links });

export default {
  registers: [
    canvasLayers.item(EdgeLayer),
    sessionHandles.item(LinkHandle),
    sessionHeaderItems.item(ToolConnection, 40),
    sessionCommands.entries({
      title: "Links and tools…",
      icon: Waypoints,
      section: "Session",
      order: 1,
      keywords: "context edge connect read mcp",
      run: ({ id }) => showLinks(id),
    }),
  ],
  onMessage: { hello: setLinks, links: setLinks },
} satisfies Feature;
