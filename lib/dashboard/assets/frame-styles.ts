/** The sidebar, the controls and what floats above a page. */
export const FRAME_STYLES = `
body { display: grid; grid-template-columns: 212px minmax(0, 1fr); }
main { display: flex; flex-direction: column; gap: 16px; width: 100%; max-width: 1400px; margin: 0 auto; padding: 24px 32px 56px; }
.skip.skip { position: fixed; z-index: 3; top: 12px; left: 12px; }
.skip:not(:focus) { translate: 0 -80px; }
.side {
  position: sticky; top: 0; display: flex; flex-direction: column; gap: 22px; height: 100vh; padding: 24px 12px 16px;
  border: solid var(--line); border-width: 0 1px 0 0; background: var(--card);
}
.brand { display: flex; align-items: center; gap: 10px; padding: 2px 8px; font-size: 17px; font-weight: 650; letter-spacing: -.02em; }
.brand svg { width: 28px; }
.side nav { display: grid; gap: 2px; }
.side nav a { display: flex; align-items: center; gap: 11px; padding: 8px 12px; border-radius: 8px; color: var(--soft); font-weight: 500; }
.side nav .icon { width: 18px; height: 18px; }
.side nav a:hover { background: var(--sunken); }
.side nav a[aria-current=page] { background: color-mix(in srgb, var(--accent) 11%, transparent); color: var(--accent); }
:is(.side a, .button, .tabs a, .tile):hover { text-decoration: none; }
.tools { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-top: auto; }
.tools .badge { flex-basis: 100%; justify-content: center; }
#live { flex: auto; justify-content: start; gap: 9px; }
#live::before { content: ''; width: 8px; height: 8px; border-radius: 50%; background: #8d95a7; }
#live[aria-pressed=true]::before { background: #22b583; box-shadow: 0 0 0 3px #22b58333; }
#live[aria-pressed=true].stale::before { background: #ec4c60; box-shadow: 0 0 0 3px #ec4c6033; }

.heading { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 12px 24px; }
.heading h1 { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; overflow-wrap: anywhere; }
.heading p { color: var(--faint); }
.buttons { display: flex; flex-wrap: wrap; gap: 8px; }
.buttons:empty, .notices:empty, #toast:empty, #tip:empty { display: none; }
.button {
  display: inline-flex; align-items: center; justify-content: center; gap: 6px; height: 32px; padding: 0 12px;
  border: 1px solid var(--line); border-radius: 8px; background: var(--card); box-shadow: var(--shadow);
  font-size: 13px; font-weight: 500; white-space: nowrap; cursor: pointer;
}
.button:hover { background: var(--sunken); }
.button.square { width: 32px; padding: 0; }
.heading .delete, .actions .delete:hover { color: light-dark(#c4283c, #ff8b96); }
.button.primary, .heading .retry { border-color: transparent; background: #5b5bd6; color: #fff; }
.button.danger { background: #d02f44; }
.button.primary:hover, .heading .retry:hover { filter: brightness(1.1); }

.tabs { display: flex; align-self: start; max-width: 100%; overflow-x: auto; padding: 3px; border-radius: 10px; background: light-dark(#ebedf2, #15181f); }
.tabs a { padding: 5px 13px; border-radius: 7px; color: var(--soft); font-size: 13px; font-weight: 500; white-space: nowrap; }
.tabs a:hover { color: var(--text); }
.tabs a[aria-current=true] { background: light-dark(#fff, #2a2f3b); color: var(--text); box-shadow: 0 1px 2px #0002; }
.tabs small { margin-left: 3px; color: var(--soft); font-size: 12px; font-weight: 400; }
.filter { display: flex; flex-wrap: wrap; gap: 8px; padding: 12px 16px; border-bottom: 1px solid var(--line); }
.filter label {
  display: flex; flex: 1 1 140px; align-items: center; gap: 8px; height: 32px; padding-left: 10px;
  border: 1px solid var(--line); border-radius: 8px; color: var(--soft); font-size: 13px; font-weight: 500;
}
.filter label:focus-within { outline: 2px solid var(--accent); outline-offset: -1px; }
.filter input { flex: 1; width: 0; height: 100%; border: 0; background: none; color: var(--text); font-weight: 400; }
::placeholder { color: var(--faint); }

dialog { width: min(440px, 100vw - 32px); margin: auto; padding: 22px; border: 1px solid var(--line); border-radius: 14px; background: var(--card); color: inherit; box-shadow: 0 24px 60px #0004; }
dialog::backdrop { background: #0d0f1499; }
dialog h2 { font-size: 16px; }
dialog p { margin: 8px 0 20px; color: var(--soft); overflow-wrap: anywhere; }
dialog .buttons { justify-content: end; }
#toast, #tip { z-index: 2; border-radius: 9px; background: light-dark(#171a23, #323846); color: #fff; box-shadow: 0 8px 24px #0003; }
#toast { position: fixed; right: 16px; bottom: 16px; max-width: min(460px, 100vw - 32px); padding: 11px 16px; overflow-wrap: anywhere; animation: rise .15s; }
#toast.error { background: #c4283c; }
#tip { position: absolute; top: 0; left: 0; padding: 7px 10px; font-size: 12px; white-space: pre; pointer-events: none; }
#tip::first-line { font-weight: 600; }
@keyframes rise { from { opacity: 0; translate: 0 8px; } }
`;
