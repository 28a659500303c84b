import type { IncomingHttpHeaders } from 'node:http';

/**
 * Why the request may have been made by another site, if it may. Only headers that a script cannot set are trusted,
 * since the app's CORS policy may let other sites send any of the rest, and read the answer.
 */
export function crossSiteRefusal(headers: IncomingHttpHeaders, intent: 'read' | 'change'): string | undefined {
  const { origin, host, 'sec-fetch-site': site, 'sec-fetch-mode': mode, 'sec-fetch-dest': destination } = headers;
  // Neither a form nor a link can add a header.
  if (intent === 'change' && !headers['x-queuety']) return 'A change needs the header X-Queuety.';
  if (site === 'same-origin') return undefined;
  if (site !== undefined) {
    const isFollowedLink = intent === 'read' && mode === 'navigate' && destination === 'document';
    return isFollowedLink ? undefined : 'The dashboard does not answer other sites.';
  }
  // Browsers send no Sec-Fetch headers over plain HTTP, but do send Origin with whatever could change or read data.
  if (origin === undefined || (URL.canParse(origin) && new URL(origin).host === host?.toLowerCase())) return undefined;
  return 'The Origin header does not match Host. Behind a proxy, pass the Host header on, or use HTTPS.';
}
