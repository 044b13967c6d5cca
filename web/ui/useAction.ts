import { useRef, useState } from "react";
import { messageOf, Refusal } from "../api/failure";

/** Runs one request at a time, with the progress and the failure for a form to show. */
export function useAction() {
  const [isPending, setPending] = useState(false);
  const [failure, setFailure] = useState<{ problem: string; code?: unknown } | null>(null);
  const isRunning = useRef(false);

  async function run(action: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setPending(true);
    setFailure(null);
    try {
      await action();
    } catch (error) {
      setFailure({ problem: messageOf(error), code: error instanceof Refusal ? error.code : undefined });
    } finally {
      isRunning.current = false;
      setPending(false);
    }
  }

  return { run, isPending, problem: failure?.problem ?? null, code: failure?.code };
}
