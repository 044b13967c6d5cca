import { useRef, useState } from "react";
import { messageOf } from "../api/failure";

/** Runs one request at a time, with the progress and the failure for a form to show. */
export function useAction() {
  const [isPending, setPending] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);
  const isRunning = useRef(false);

  async function run(action: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setPending(true);
    setProblem(null);
    try {
      await action();
    } catch (error) {
      setProblem(messageOf(error));
    } finally {
      isRunning.current = false;
      setPending(false);
    }
  }

  return { run, isPending, problem };
}
