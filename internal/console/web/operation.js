// Starts, follows and cancels the console's one operation: a deploy, a rollback or a run of tests.
import { get, poll, post } from './api.js';
import { eventLine } from './changes.js';
import { ask } from './dialog.js';
import { badge, busy, button, capital, fill, h, objectName, redrawing, time } from './dom.js';
import { chartNotes, logList } from './logs.js';
import { failure, notes, notice, sentence } from './notes.js';
import { outcomeBadge, whyItFailed } from './revision.js';

const tones = { running: 'info', succeeded: 'good', passed: 'good', failed: 'bad', unknown: 'warn', cancelled: 'warn' };

// start begins an operation and shows it. The address names it, so that a reload shows it even once it has ended.
export async function start(path, body) {
  const { started, after = 0 } = await post(path, body);
  location.hash = `#/deploy?${new URLSearchParams({ started, after })}`;
}

/**
 * follow shows the operation until it has ended. One that has ended already is shown only if it is the
 * one that is wanted, or a deploy that has failed. No failure is shown that something else has come after.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {{started: string, after: number}} [wanted]
 */
export async function follow(root, signal, wanted) {
  const [alerts, progress] = [h('div', { role: 'alert' }), h('div')];
  fill(root, alerts, progress);
  const draw = redrawing(progress, operation => (operation.isLost ? lostCard(operation) : progressCard(operation)));
  // What was running a moment ago may have ended since, with the console or without.
  const doubt = () => wanted?.state === 'running' && draw({ ...wanted, state: 'unknown' });
  addEventListener('loggedout', doubt, { signal });
  await poll(
    '/operation',
    600,
    signal,
    async operation => {
      const isRunning = operation.state === 'running';
      if (isRunning || (wanted && operation.started === wanted.started)) wanted = operation;
      if (wanted && wanted !== operation) {
        const { revisions } = await get('/revisions');
        const revision = revisions.find(({ number }) => number > (wanted.after ?? 0));
        wanted = { isLost: true, hasRestarted: operation.state === 'none', revision };
        wanted.superseded = revision?.outcome !== 'succeeded' && revision !== revisions.at(-1) && Boolean(revision);
      }
      const isNews = operation.state === 'failed' && operation.kind !== 'test';
      const shown = wanted || (isNews && operation);
      fill(alerts);
      // A card that says that it is running must always be followed by its end.
      const isShown = shown && (!shown.superseded || progress.hasChildNodes());
      if (isShown && draw(shown)) progress.querySelector('.events')?.scrollTo(0, 1e9);
      return isRunning;
    },
    error => {
      doubt();
      fill(alerts, failure(error));
    },
  );
}

export function askToCancel({ kind, started }, done) {
  ask({
    title: `Cancel the ${kind}?`,
    verb: `Cancel the ${kind}`,
    refusal: 'Let it run',
    danger: true,
    body:
      kind !== 'test' &&
      h(
        'p',
        {},
        'What it has changed so far stays, and its revision counts as failed. You can then roll back, or deploy again.',
      ),
    act: () => post('/operation/cancel', { started }).then(done),
  });
}

const frame = (state, title, ...children) =>
  h('section', { class: 'card', id: 'operation', 'data-state': state }, h('h2', { role: 'status' }, title), children);

function progressCard(operation) {
  const { kind, by, started, events = [], outcome, tests, cancelledBy } = operation;
  const state = operation.state === 'failed' && cancelledBy ? 'cancelled' : operation.state;
  return frame(
    operation.state,
    [`${capital(kind)} `, badge(state, tones[state])],
    h('p', { class: 'muted' }, `Started by ${by}, `, time(started)),
    events.length > 0 &&
      h(
        'ol',
        { class: 'events', tabindex: 0, 'aria-label': 'Steps' },
        events.map(event => h('li', { class: 'line' }, eventLine(event))),
      ),
    state === 'running' &&
      h(
        'div',
        { class: 'heading' },
        busy(cancelledBy ? 'Cancelling…' : 'Working. It goes on if you leave this page.'),
        !cancelledBy && button('Cancel…', () => askToCancel(operation)),
      ),
    state === 'unknown' &&
      notice('warn', 'The console has stopped answering. How this ended is shown once it is back.'),
    state === 'succeeded' && outcome && success(outcome),
    state === 'cancelled' && notice('warn', `${cancelledBy} cancelled it.`),
    state === 'failed' && failure(operation.failure),
    operation.state === 'failed' && outcome?.newRevision && waysOn(outcome.revision),
    outcome?.stale?.map(({ object, reason }) =>
      notice('warn', `${object} still has an older value. `, sentence(reason)),
    ),
    notes(outcome?.warnings ?? tests?.warnings, 'warn'),
    chartNotes(outcome?.notes),
    tests && testResults(tests.tests),
  );
}

const success = ({ revision, newRevision }) =>
  notice(
    'good',
    `Revision ${revision} is ${newRevision ? 'deployed' : 'up to date'}. `,
    h('a', { href: '#/dashboard' }, 'Go to the dashboard'),
  );

const waysOn = revision =>
  h(
    'p',
    {},
    `Revision ${revision} has not succeeded. `,
    h('a', { href: '#/config' }, 'Change the config'),
    ', or ',
    h('a', { href: '#/versions' }, 'see its logs and roll back'),
    '.',
  );

function testResults(tests) {
  if (!tests?.length) return notice('info', 'No component has a test.');
  return tests.map(({ object, outcome, logs }) =>
    h(
      'div',
      { class: 'test' },
      h('div', { class: 'line' }, badge(outcome, tones[outcome]), objectName(object)),
      logList(logs),
    ),
  );
}

// lostCard takes from the history what the console no longer remembers.
function lostCard({ hasRestarted, revision }) {
  const lead = h(
    'p',
    { class: 'muted' },
    hasRestarted && 'The console has restarted since. ',
    'This is what the history says.',
  );
  if (!revision) return frame('unknown', 'No revision was made', lead);
  const { number, outcome } = revision;
  return frame(
    outcome === 'succeeded' ? outcome : 'failed',
    [`Revision ${number} `, outcomeBadge(outcome === 'pending' ? 'unfinished' : outcome)],
    lead,
    outcome === 'succeeded'
      ? success({ revision: number, newRevision: true })
      : [whyItFailed(revision), waysOn(number)],
  );
}
