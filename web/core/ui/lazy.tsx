/** Components whose code is loaded on first use. */
import { type ComponentType, useEffect } from "react";
import { create } from "zustand";
import { useConnection } from "../socket/connection";
import { Button } from "./controls";
import { ViewBar } from "./ViewBar";

/**
 * Returns a component that shows `Fallback` until its code has loaded. A failed load is retried on each reconnect.
 * React's `lazy` won't do: it suspends even for code that has been preloaded, while the user is already typing.
 */
export function lazyComponent<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Fallback: ComponentType<Props & { hasFailed: boolean }> = LoadingCode,
) {
  const useCode = create<{ Loaded?: ComponentType<Props>; hasFailed: boolean }>(() => ({ hasFailed: false }));
  const preload = () =>
    load().then(
      (Loaded) => useCode.setState({ Loaded }),
      () => useCode.setState({ hasFailed: true }),
    );

  function Lazy(props: Props) {
    const { Loaded, hasFailed } = useCode();
    const isOnline = useConnection(({ socket }) => socket !== null);
    // biome-ignore lint/correctness/useExhaustiveDependencies: a reconnect is the reason to try again
    useEffect(() => void preload(), [isOnline]);
    return Loaded ? <Loaded {...props} /> : <Fallback {...props} hasFailed={hasFailed} />;
  }

  return Object.assign(Lazy, { preload });
}

/** The same for a view, which keeps its bar meanwhile, so that the user can leave it. */
export function lazyView(load: () => Promise<ComponentType>) {
  return lazyComponent(load, ({ hasFailed }) => (
    <main className="main-view column">
      <ViewBar />
      <LoadingCode hasFailed={hasFailed} />
    </main>
  ));
}

function LoadingCode({ hasFailed }: { hasFailed: boolean }) {
  if (!hasFailed) return <p className="pending muted">Loading…</p>;
  return (
    <div className="pending">
      <p role="alert">This part of the page could not be loaded.</p>
      <Button onClick={() => location.reload()}>Reload</Button>
    </div>
  );
}
