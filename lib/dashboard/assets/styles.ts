import { CONTENT_STYLES } from './content-styles.js';
import { FRAME_STYLES } from './frame-styles.js';

const THEME = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f7f8fa, #0d0f14);
  --card: light-dark(#fff, #15181f);
  --sunken: light-dark(#f1f2f6, #1e222b);
  --line: light-dark(#e4e6ec, #272c37);
  --text: light-dark(#171a23, #e9ebf1);
  --soft: light-dark(#4b5263, #b0b6c5);
  --faint: light-dark(#687083, #8890a2);
  --accent: light-dark(#5151cd, #a5a8ff);
  --shadow: 0 1px 2px light-dark(#171a230d, #0000);
  --mono: ui-monospace, 'JetBrains Mono', Menlo, Consolas, monospace;
}
[data-theme=light] { color-scheme: light; }
[data-theme=dark] { color-scheme: dark; }

/* --tone is for text, and --fill for shapes. */
.accent, .pending { --tone: light-dark(#6348cf, #b3a4ff); --fill: #8f7af0; }
.processing { --tone: light-dark(#0b68c3, #6db8ff); --fill: #2f9bf4; }
.completed { --tone: light-dark(#0b7551, #52d6a0); --fill: #22b583; }
.buried { --tone: light-dark(#c4283c, #ff8b96); --fill: #ec4c60; }
.cancelled { --tone: var(--soft); --fill: #8d95a7; }
.warning { --tone: light-dark(#935700, #f5bd5c); --fill: #f2a93b; }

* { box-sizing: border-box; margin: 0; }
body {
  background: var(--page); color: var(--text);
  font: 14px/1.45 Inter, system-ui, -apple-system, 'Segoe UI', sans-serif; -webkit-font-smoothing: antialiased;
}
a { color: inherit; text-decoration: none; }
a:hover, p a { text-decoration: underline; text-underline-offset: 3px; text-decoration-color: color-mix(in srgb, currentColor 40%, transparent); }
button, input { font: inherit; color: inherit; }
ul, ol { padding: 0; list-style: none; }
h1 { font-size: 22px; letter-spacing: -.02em; }
h2 { font-size: 14px; }
h1, h2, strong { font-weight: 600; }
code, pre { font: 12.5px/1.6 var(--mono); font-variant-ligatures: none; }
code { padding: 2px 5px; border-radius: 5px; background: color-mix(in srgb, currentColor 9%, transparent); }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
:is(main, input):focus-visible { outline: 0; }
:is(pre, summary, .tabs a):focus-visible { outline-offset: -2px; }
.icon { flex: none; width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round; }
:not(th).soft { color: var(--soft); }
.faint { color: var(--faint); font-weight: 400; }
.toned.toned { color: var(--tone, inherit); }
`;

const NARROW = `
@media (max-width: 1340px) { .backlog { display: none; } }
@media (max-width: 1180px) {
  .number { min-width: 0; }
  .gauge .meter { width: 90px; }
  body { display: block; }
  .side { position: static; flex-flow: row wrap; align-items: center; gap: 8px; height: auto; padding: 12px 12px 6px; border-width: 0 0 1px; }
  .brand { padding: 0 4px; }
  .tools { flex-wrap: nowrap; margin: 0 4px 0 auto; }
  .side nav { display: flex; order: 1; width: 100%; gap: 0; }
  .side nav a { flex: auto; flex-direction: column; gap: 3px; padding: 7px 2px 5px; font-size: 11px; }
  main { gap: 14px; padding: 18px 16px 40px; }
}
@media (max-width: 920px) {
  .charts, .columns { grid-template-columns: minmax(0, 1fr); }
  th, td { padding-inline: 8px; }
  .chip { max-width: 130px; }
}
@media (max-width: 760px) {
  .extra, .labelled .button span { display: none; }
  .status .badge span, th.status span { position: absolute; width: 1px; overflow: hidden; clip-path: inset(50%); }
  main > .tabs { display: grid; grid-template-columns: repeat(3, 1fr); width: 100%; text-align: center; }
  main > .tabs a { padding-inline: 2px; }
  .filter .buttons, .filter .button { flex: auto; }
  .status { padding-right: 0; }
  .status .badge { padding: 5px; }
  .tiles { grid-template-columns: repeat(6, 1fr); gap: 10px; }
  .tile { grid-column: span 2; padding: 10px; font-size: 12px; }
  .tile:nth-child(-n + 2) { grid-column: span 3; }
  .tile strong { font-size: 18px; }
  .gauge .meter { width: 56px; }
  .roomy { min-width: 130px; }
  .failure summary { flex-direction: column; gap: 2px; }
}
@media (prefers-reduced-motion: reduce) { * { animation: none !important; } }
`;

export const STYLES = THEME + FRAME_STYLES + CONTENT_STYLES + NARROW;
