// The browser's side, kept as text so that a bundler needs no file beside this one and changes nothing in it.

const BASICS = `
const $ = (selector) => document.querySelector(selector);
const on = (type, listener) => document.addEventListener(type, listener);
const ask = (url, more) => fetch(url, { headers: { 'X-Queuety': '1' }, redirect: 'manual', ...more });
const isOurs = (response) => response.headers.has('X-Queuety');

// Storage throws where the browser blocks it.
function stored(area, key, value) {
  try {
    if (value !== undefined) window[area].setItem('queuety.' + key, value);
    return window[area].getItem('queuety.' + key);
  } catch {
    return null;
  }
}

let toastTimer;
function toast(text, isError) {
  Object.assign($('#toast'), { textContent: text, className: isError ? 'error' : '' });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($('#toast').textContent = ''), isError ? 12000 : 5000);
}
`;

const REFRESH = `
const keyOf = (node) => node.dataset?.key;

// Changes only what differs, so that focus, scrolling, open details and half-typed filters stay.
function patch(old, fresh) {
  const keyed = new Map([...old.children].filter(keyOf).map((node) => [keyOf(node), node]));
  const wanted = new Set([...fresh.children].map(keyOf));
  for (const [key, node] of keyed) if (!wanted.has(key)) node.remove();
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    const isAlike = next?.nodeName === node.nodeName && !keyOf(next);
    const match = keyOf(node) ? keyed.get(keyOf(node)) : isAlike && next;
    keyed.delete(keyOf(node));
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match || node, next);
    if (match && !match.isEqualNode(node)) update(match, node);
  }
  while (next) {
    const stale = next;
    next = next.nextSibling;
    stale.remove();
  }
}

function update(old, fresh) {
  if (!old.attributes) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patch(old, fresh);
}

let isLive = stored('sessionStorage', 'live') !== 'false';
let isStale = false;
let isHeld = false;
let latest = 0;

function showLive() {
  const text = !isLive ? 'Frozen' : isStale ? 'Not updating' : isHeld ? 'Holding' : 'Live';
  Object.assign($('#live'), { textContent: text, ariaPressed: isLive }).classList.toggle('stale', isStale);
}

async function refresh() {
  const turn = ++latest;
  try {
    const response = await ask(location.pathname + location.search, { signal: AbortSignal.timeout(30000) });
    const markup = await response.text();
    if (turn !== latest) return;
    // Anything else is an outage or a guard's refusal: the last good page says more.
    isStale = !isOurs(response) || !(response.ok || response.status === 404);
    if (!isStale) patch($('main'), Object.assign(document.createElement('template'), { innerHTML: markup }).content);
  } catch {
    isStale = true;
  }
  showLive();
}

// Rows must not move under a pointer that is about to press, and a slow database is asked less often.
async function keepFresh() {
  const isAiming = matchMedia('(hover: hover)').matches && $('td.actions:hover');
  isHeld = isAiming || $('dialog[open]') || !getSelection().isCollapsed;
  showLive();
  const startedAt = Date.now();
  if (isLive && !document.hidden && !isHeld) await refresh();
  setTimeout(keepFresh, Math.min(2000 + 10 * (Date.now() - startedAt), 30000));
}
`;

const ACTIONS = `
function confirmed(button) {
  const dialog = $('#confirm');
  $('#question').textContent = button.title + '?';
  $('#consequence').textContent = button.dataset.consequence;
  $('#yes').textContent = button.textContent;
  $('#yes').classList.toggle('danger', !button.matches('.retry, .resume'));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === 'yes')));
}

const sending = new Set();
async function act(button) {
  const { post, consequence, next } = button.dataset;
  if (sending.has(post) || (consequence && !(await confirmed(button)))) return;
  const place = button.closest('td, .buttons');
  sending.add(post);
  toast('Working…');
  try {
    const response = await ask(post, { method: 'POST' });
    const message = isOurs(response) ? await response.text() : 'The app refused this. Reload the page, and check that you are signed in.';
    const isDone = response.ok && isOurs(response);
    if (isDone && next) {
      stored('sessionStorage', 'toast', message);
      return location.assign(next);
    }
    toast(message, !isDone);
    await refresh();
    if (document.activeElement === document.body)
      ((place.isConnected && place.querySelector('button')) || $('main')).focus({ preventScroll: true });
  } catch {
    toast('No answer came, so the change may or may not have been made.', true);
  } finally {
    sending.delete(post);
  }
}
`;

const EVENTS = `
const root = document.documentElement;
root.dataset.theme = stored('localStorage', 'theme') ?? '';

on('DOMContentLoaded', () => {
  showLive();
  toast(stored('sessionStorage', 'toast') ?? '');
  stored('sessionStorage', 'toast', '');
  setTimeout(keepFresh, 2000);
});

on('click', ({ target, detail }) => {
  const button = target.closest('button');
  // The second half of a double click may land on the row that has moved up.
  if (button?.dataset.post && detail < 2) act(button);
  if (button?.id === 'live') {
    stored('sessionStorage', 'live', (isLive = !isLive));
    showLive();
  }
  if (button?.id === 'theme') {
    const isDark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    stored('localStorage', 'theme', (root.dataset.theme = isDark ? 'light' : 'dark'));
  }
});

on('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest('input, dialog')) return;
  const rows = [...document.querySelectorAll('tbody tr')].filter((row) => row.querySelector('a'));
  const at = rows.indexOf(event.target.closest('tr'));
  const targets = { '/': $('.filter label input'), j: rows[at + 1]?.querySelector('a'), k: rows[at - 1]?.querySelector('a') };
  if (!targets[event.key]) return;
  event.preventDefault();
  targets[event.key].focus();
});

on('pointerover', ({ target }) => {
  const tip = Object.assign($('#tip'), { textContent: target.dataset?.tip ?? '' });
  if (!tip.textContent) return;
  const { left, right, top } = target.getBoundingClientRect();
  const fits = right + tip.offsetWidth + 16 < innerWidth;
  tip.style.translate = scrollX + (fits ? right + 8 : left - tip.offsetWidth - 8) + 'px ' + (scrollY + top) + 'px';
});
`;

export const SCRIPT = `{${BASICS}${REFRESH}${ACTIONS}${EVENTS}}`;
