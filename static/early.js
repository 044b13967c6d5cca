// Sets the theme and fixes the URL before the first paint. It is a file because the CSP allows no inline script.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("termyard.appearance")).theme;
} catch {}

// The page's addresses are relative, so a sub-path needs its last slash.
if (new URL("..", document.currentScript.src).pathname === `${location.pathname}/`)
  history.replaceState(null, "", `${location.pathname}/${location.search}${location.hash}`);
