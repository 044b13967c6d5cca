import { compression } from "vite-plugin-compression2";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Relative, so that the page also works under a sub-path.
  base: "./",
  publicDir: false,
  // The server sends these as they are, so it can afford the slowest, smallest compression.
  plugins: [compression({ algorithms: ["brotliCompress", "gzip"], include: /\.(js|css)$/, threshold: 1024 })],
  build: {
    outDir: "static/dist",
    manifest: "manifest.json",
    // The Content-Security-Policy refuses fonts in data: URLs.
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: ["web/main.tsx", "web/login.ts", "web/plain.css"],
      // Libraries mark files "use client" for React servers, and we have none.
      checks: { moduleLevelDirective: false },
    },
    // React, React Flow and xterm.js are all needed at once. A test watches the compressed size.
    chunkSizeWarningLimit: 1300,
  },
  test: { include: ["{web,tests}/**/*.test.{ts,mjs}"], setupFiles: "tests/support/vitest_setup.ts" },
});
