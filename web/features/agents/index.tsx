/** The agents feature: what each machine can launch, and the settings for agents and accounts. */
import "./agents.css";
import { Bot, CircleAlert, Users } from "lucide-react";
import { type Feature, settingsPanes, topBanners } from "#core";
import { ServerText } from "#core/ui";
import { OnMachine } from "../projects/projects";
import { refreshCatalogOf, refreshCatalogs, useCatalog } from "./catalog";

function ConfigBanner() {
  const error = useCatalog((catalog) => catalog.configError);
  if (!error) return null;
  return (
    <div className="config-banner" role="alert">
      <CircleAlert size={15} />
      <p>
        <strong>
          The config file
          <OnMachine /> has an error.
        </strong>{" "}
        The last valid version is used until you fix it. <ServerText text={error} />
      </p>
    </div>
  );
}

export default {
  registers: [
    topBanners.item(ConfigBanner),
    settingsPanes.entries(
      {
        label: "Agents",
        icon: Bot,
        keywords: "config",
        order: 10,
        load: async () => (await import("./AgentsPane")).AgentsPane,
      },
      {
        label: "Accounts",
        icon: Users,
        keywords: "login sign in",
        order: 20,
        load: async () => (await import("./AccountsPane")).AccountsPane,
      },
    ),
  ],
  onMessage: { hello: refreshCatalogs, catalog: ({ machine }) => refreshCatalogOf(machine) },
} satisfies Feature;
