/** The access feature: signing out, and the settings for devices and the access token. */
import { LogOut, Smartphone } from "lucide-react";
import { api, commands, type Feature, handleSignedOut, settingsPanes, sidebarFooterItems } from "#core";
import { showError } from "#core/ui";

function signOut(): void {
  api.POST("/api/sign-out").then(() => handleSignedOut(), showError);
}

function SignOutButton() {
  return (
    <button className="line ghost" type="button" onClick={signOut}>
      <LogOut size={14} />
      Sign out
    </button>
  );
}

export default {
  registers: [
    sidebarFooterItems.item(SignOutButton, 20),
    commands.entries({ title: "Sign out", icon: LogOut, section: "Settings", run: signOut }),
    settingsPanes.entries({
      label: "Devices",
      icon: Smartphone,
      keywords: "phone qr link token revoke",
      order: 40,
      load: async () => (await import("./DevicesPane")).DevicesPane,
    }),
  ],
} satisfies Feature;
