/** The phone feature: the screen on which a phone works in one session by touch. */
import { type Feature, phoneScreens } from "#core";
import { isPhone, lazyComponent } from "#core/ui";
import { isSession } from "../sessions/sessions";

const LazySessionScreen = lazyComponent(async () => (await import("./SessionScreen")).SessionScreen);

export default {
  registers: [phoneScreens.entries({ shows: isSession, Screen: LazySessionScreen })],
  // Loaded while the list shows, so that a terminal opens at once, even offline.
  onMessage: { hello: () => isPhone() && LazySessionScreen.preload() },
} satisfies Feature;
