// The service worker: opens the page with no network, so that notes can still be recorded.
// The gateway serves it as /sw.js, after a line that sets SHELL to the files' version and paths.

const CACHE = `murmux-${SHELL.version}`;

addEventListener("install", (event) => {
  event.waitUntil(
    caches
      .open(CACHE)
      .then((cache) => cache.addAll(SHELL.paths))
      .then(() => skipWaiting()),
  );
});

addEventListener("activate", (event) => {
  /** @param {string} name */
  const isOld = (name) => name.startsWith("murmux-") && name !== CACHE;
  const tidy = caches
    .keys()
    .then((names) => Promise.all(names.filter(isOld).map((name) => caches.delete(name))));
  event.waitUntil(tidy.then(() => clients.claim()));
});

// Only the page's own files are kept: nothing that needs a token ever enters the cache.
addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== "GET" || origin !== location.origin || !SHELL.paths.includes(pathname)) return;
  event.respondWith(
    caches.match(pathname, { cacheName: CACHE }).then((kept) => kept ?? fetch(event.request)),
  );
});
