/** Cards, tables, charts and the parts of a job's page. */
export const CONTENT_STYLES = `
.card { min-width: 0; overflow: hidden; border: 1px solid var(--line); border-radius: 12px; background: var(--card); box-shadow: var(--shadow); }
.card > :is(header, footer) { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 12px 16px; font-size: 13px; }
.card > header { border-bottom: 1px solid var(--line); }
.card > footer { justify-content: end; border-top: 1px solid var(--line); }
.padded { padding: 14px 16px; }
.stack, .notices { display: flex; flex-direction: column; gap: 16px; }
.notices { gap: 8px; }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) 310px; gap: 16px; }
.empty { display: grid; justify-items: center; gap: 4px; padding: 44px 24px 48px; text-align: center; overflow-wrap: anywhere; }
.empty .icon { width: 44px; height: 44px; margin-bottom: 8px; padding: 11px; border-radius: 12px; background: var(--sunken); color: var(--faint); }
.empty p { color: var(--faint); }
.notice {
  display: flex; gap: 10px; padding: 11px 16px; overflow-wrap: anywhere; border-radius: 12px;
  border: 1px solid color-mix(in srgb, var(--fill) 32%, transparent); background: color-mix(in srgb, var(--fill) 9%, var(--card));
}
.notice .icon { width: 18px; height: 20px; color: var(--tone); }
.notice div { display: flex; flex-wrap: wrap; gap: 0 10px; }
.notice strong { color: var(--tone); }
.notice p { color: var(--soft); }
.badge {
  display: inline-flex; flex: none; align-items: center; gap: 5px; padding: 3px 9px; border-radius: 99px; vertical-align: middle;
  background: color-mix(in srgb, var(--fill, #8d95a7) 14%, transparent); color: var(--tone, var(--soft));
  font-size: 12px; font-weight: 500; letter-spacing: 0; white-space: nowrap;
}
.inline .badge { margin-block: -2px; }
.badge .icon { width: 14px; height: 14px; }
.chips { display: flex; flex-wrap: wrap; gap: 4px; }
details .chips { margin-top: 6px; }
.chip { display: inline-block; max-width: 180px; padding: 2px 8px; overflow: hidden; border-radius: 6px; background: var(--sunken); color: var(--soft); font-size: 12.5px; text-overflow: ellipsis; white-space: nowrap; vertical-align: middle; }

.tiles { display: grid; grid-template-columns: repeat(5, 1fr); gap: 16px; }
.tile { padding: 14px 16px 12px; font-size: 13px; }
.tile:hover { border-color: var(--fill); }
.tile span { display: flex; align-items: center; gap: 6px; color: var(--soft); font-weight: 500; }
.tile .icon { color: var(--tone); }
.tile strong { display: block; margin-top: 4px; font-size: 26px; letter-spacing: -.02em; }

.scroll { position: relative; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 9px 14px; text-align: left; white-space: nowrap; }
tr > :first-child { padding-left: 16px; }
tr > :last-child { padding-right: 16px; }
th { padding-block: 8px; background: color-mix(in srgb, var(--sunken) 45%, transparent); color: var(--faint); font-size: 12px; font-weight: 500; }
td { border-top: 1px solid var(--line); }
tbody tr:is(:hover, :focus-within) { background: color-mix(in srgb, var(--sunken) 55%, transparent); }
.grow { width: 100%; min-width: 130px; max-width: 0; }
.roomy { min-width: 260px; }
.number { min-width: 104px; text-align: right; font-variant-numeric: tabular-nums; }
.inline { display: flex; align-items: center; gap: 8px; }
a.inline:hover { text-decoration: none; }
a.inline:hover .name { text-decoration: underline; text-underline-offset: 3px; }
.name { display: block; font-weight: 550; }
.name, .note, .preview { overflow: hidden; text-overflow: ellipsis; }
.note { color: var(--faint); font-size: 12.5px; }
.preview { color: var(--faint); font: 12px/1.6 var(--mono); font-variant-ligatures: none; }
.actions { padding-block: 0; text-align: right; }
th.actions span { position: absolute; clip-path: inset(50%); width: 1px; overflow: hidden; }
.actions .button { height: 28px; padding: 0 6px; border-color: transparent; background: none; box-shadow: none; color: var(--soft); vertical-align: middle; }
.actions .button:hover { border-color: var(--line); background: var(--card); }
.actions:not(.labelled) .button span { display: none; }
.gauge { display: flex; align-items: center; gap: 10px; font-variant-numeric: tabular-nums; }
.gauge > span { flex: 1; min-width: 38px; text-align: right; }
.meter { flex: none; width: 180px; height: 8px; border-radius: 4px; background: var(--line); }
.backlog .meter { display: block; width: 220px; height: 6px; background: var(--sunken); }
.meter rect, .bars { fill: var(--fill); }

.charts { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 16px; }
.chart > header { padding: 14px 16px 0; border: 0; }
.legend { display: flex; gap: 12px; color: var(--faint); font-size: 12px; }
.legend li::before { content: ''; display: inline-block; width: 8px; height: 8px; margin-right: 5px; border-radius: 2px; background: var(--fill); }
.figure { padding: 2px 16px 0; overflow: hidden; color: var(--faint); font-size: 12.5px; text-overflow: ellipsis; white-space: nowrap; }
.figure strong { margin-right: 3px; color: var(--text); font-size: 20px; letter-spacing: -.02em; }
.plot { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 6px 8px; padding: 18px 16px 12px; color: var(--faint); font-size: 11px; }
.plot svg { width: 100%; height: 124px; overflow: visible; }
.plot .x, .plot .y { display: flex; justify-content: space-between; }
.plot .x { grid-column: 2; }
.plot .y { flex-direction: column; margin: -8px 0; text-align: right; }
.grid, .line { fill: none; vector-effect: non-scaling-stroke; }
.grid { stroke: var(--line); }
.line { stroke: var(--fill); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.hover { fill: transparent; }
.hover:hover { fill: #8d95a744; }

pre { max-height: 480px; padding: 14px 16px; overflow: auto; color: var(--soft); white-space: pre-wrap; overflow-wrap: anywhere; }
pre .key { color: var(--text); }
pre .string { color: light-dark(#0b7551, #52d6a0); }
pre .number { color: light-dark(#0b68c3, #6db8ff); }
pre .type { color: light-dark(#6348cf, #b3a4ff); }
.failure + .failure { border-top: 1px solid var(--line); }
.failure summary { position: relative; display: flex; justify-content: space-between; gap: 16px; padding: 12px 16px 12px 36px; overflow-wrap: anywhere; }
.failure summary::before { content: ''; position: absolute; top: 18px; left: 17px; width: 7px; height: 7px; border: solid var(--faint); border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
.failure[open] summary::before { rotate: 45deg; }
.failure summary .faint { flex: none; font-size: 13px; }
.failure pre { margin: 0 16px 14px; padding: 10px 14px; border-radius: 8px; background: var(--sunken); font-size: 12px; }
dl { padding: 8px 16px; }
dl div { display: flex; justify-content: space-between; gap: 16px; padding: 6px 0; }
dt { flex: none; color: var(--faint); }
dd { text-align: right; overflow-wrap: anywhere; }
.timeline { padding: 14px 16px 2px; }
.timeline li { position: relative; display: grid; grid-template-columns: 1fr auto; padding: 0 0 14px 22px; }
.timeline li::before { content: ''; position: absolute; top: 6px; left: 0; width: 9px; height: 9px; border-radius: 50%; background: var(--fill); }
.timeline li:not(:last-child)::after { content: ''; position: absolute; top: 20px; bottom: -1px; left: 4px; border-left: 1px solid var(--line); }
.timeline :is(time, small) { color: var(--faint); font-size: 12.5px; }
`;
