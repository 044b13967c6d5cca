// It runs before the page's own scripts. WebKit's driver has no log, so the errors are kept where a reload spares them.
{
  const note = (text) => {
    sessionStorage.errors = JSON.stringify([...JSON.parse(sessionStorage.errors ?? "[]"), text]);
  };
  addEventListener("error", ({ message, filename, lineno }) => {
    // That one only says that a new size is reported a frame later.
    if (!message.startsWith("ResizeObserver loop")) note(`${message} at ${filename}:${lineno}`);
  });
  addEventListener("unhandledrejection", ({ reason }) => note(`${reason}\n${reason?.stack}`));
  addEventListener("securitypolicyviolation", (event) => note(`${event.violatedDirective}: ${event.blockedURI}`));
  // React reports there what an error boundary has caught.
  const log = console.error;
  console.error = (...parts) => {
    note(parts.join(" "));
    log(...parts);
  };
}
