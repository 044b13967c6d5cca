// Shows an offline page while the server can't be reached. It stores nothing, so it serves nothing stale or private.

const PAGE = new URL("..", self.location.href);
/** A request into a dead VPN would hang for minutes. */
const TIMEOUT_MS = 10_000;
const RETRY_MS = 3000;
/** What a proxy answers for a server that is down. */
const PROXY_FAILURES = [502, 504];

const OFFLINE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="dark light">
<title>Offline · Termyard</title>
<link rel="icon" href="data:,">
<style>
  body { display: grid; place-items: center; min-height: 100dvh; margin: 0; font: 15px / 1.45 system-ui, sans-serif;
    background: light-dark(#eceef1, #0c0d10); color: light-dark(#1b1e24, #e2e4e9) }
  main { max-width: 360px; padding: 28px }
  h1 { font-size: 20px; font-weight: 600 }
  button { width: 100%; height: 44px; margin-top: 8px; border: 0; border-radius: 6px; background: #3d5fdb; color: #fff;
    font: inherit; font-weight: 500 }
</style>
<main>
  <h1>Termyard can’t be reached</h1>
  <p>Check this device’s network or VPN, and that the server is running. Your agents keep working without this page.</p>
  <p>It keeps trying, and opens as soon as the server answers.</p>
  <button onclick="this.textContent = 'Trying…'; location.reload()">Try now</button>
</main>
<script>
  async function retry() {
    const signal = AbortSignal.timeout(${TIMEOUT_MS});
    const reply = document.hidden ? null : await fetch("healthz", { signal }).catch(() => null);
    // The server's own 503 is JSON. Its page then says what is wrong.
    if (reply && (reply.status < 500 || reply.headers.get("Content-Type") === "application/json")) location.reload();
    else setTimeout(retry, ${RETRY_MS});
  }
  setTimeout(retry, ${RETRY_MS});
</script>`;

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("fetch", (event) => {
  const { mode, url } = event.request;
  if (mode === "navigate" && new URL(url).pathname === PAGE.pathname) event.respondWith(open(event.request));
});

async function open(request) {
  const tooLate = new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS));
  const response = await Promise.race([fetch(request), tooLate]).catch(() => null);
  if (response && !PROXY_FAILURES.includes(response.status)) return response;
  return new Response(OFFLINE, { status: 503, headers: { "Content-Type": "text/html", "Cache-Control": "no-store" } });
}
