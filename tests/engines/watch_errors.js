// Records the page's errors, and runs before the page's own scripts.
// WebKit's driver has no log, so the errors are kept in sessionStorage, which survives a reload.
{
  const record = (text) => {
    sessionStorage.errors = JSON.stringify([...JSON.parse(sessionStorage.errors ?? "[]"), text]);
  };
  addEventListener("error", ({ message, filename, lineno }) => {
    // That one only says that a new size is reported a frame later.
    if (!message.startsWith("ResizeObserver loop")) record(`${message} at ${filename}:${lineno}`);
  });
  addEventListener("unhandledrejection", ({ reason }) => record(`${reason}\n${reason?.stack}`));
  addEventListener("securitypolicyviolation", (event) => record(`${event.violatedDirective}: ${event.blockedURI}`));
  // React reports there what an error boundary has caught.
  const log = console.error;
  console.error = (...parts) => {
    record(parts.join(" "));
    log(...parts);
  };
}
