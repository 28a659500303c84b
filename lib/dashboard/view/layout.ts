import { SCRIPT } from '../assets/script.js';
import { STYLES } from '../assets/styles.js';
import type { Screen, Section, Visit } from '../visit.js';
import { html, Html } from './html.js';
import { icon, LOGO } from './icons.js';

const SECTIONS: Section[] = ['Overview', 'Jobs', 'Batches', 'Schedules', 'Limits', 'Workers'];

/** The whole document. It needs no other file, so it works from a bundle. A live refresh replaces only `main`. */
export function layout({ section, title, body }: Screen, { link, readOnly }: Pick<Visit, 'link' | 'readOnly'>): Html {
  const navigation = SECTIONS.map((name) => {
    const route = name.toLowerCase() as Lowercase<Section>;
    return html`<a href="${link(route)}" aria-current="${name === section ? 'page' : 'false'}">${icon(route)}${name}</a>`;
  });
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="robots" content="noindex">
  <title>${title} · Queuety</title>
  <link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO.markup)}">
  <style>${new Html(STYLES)}</style>
  <script>${new Html(SCRIPT)}</script>
</head>
<body>
  <a class="skip button" href="#main">Skip to content</a>
  <header class="side">
    <a class="brand" href="${link('overview')}">${LOGO}Queuety</a>
    <nav aria-label="Sections">${navigation}</nav>
    <div class="tools">
      ${readOnly && html`<span class="badge">Read-only</span>`}
      <button id="live" class="button" title="Refresh by itself" aria-pressed="true">Live</button>
      <button id="theme" class="button square" title="Light or dark" aria-label="Light or dark">${icon('theme')}</button>
    </div>
  </header>
  <main id="main" tabindex="-1">${body}</main>
  <dialog id="confirm" aria-labelledby="question">
    <form method="dialog">
      <h2 id="question"></h2>
      <p id="consequence"></p>
      <div class="buttons">
        <button class="button" value="no" autofocus>Go back</button>
        <button class="button primary" id="yes" value="yes"></button>
      </div>
    </form>
  </dialog>
  <div id="toast" role="status"></div>
  <div id="tip" aria-hidden="true"></div>
</body>
</html>`;
}
