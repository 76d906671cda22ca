import { get, poll, post } from '../api.js';
import { changeList, eventLine } from '../changes.js';
import { askToDiscard } from '../discard.js';
import { badge, busy, button, capital, card, count, fill, h, heading, redrawing, time } from '../dom.js';
import { failure, notes, notice } from '../notes.js';

// start begins an operation and shows it. The address names it, so that a reload shows it even once it has ended.
export async function start(path, body) {
  const { started } = await post(path, body);
  location.hash = `#/deploy?started=${encodeURIComponent(started)}`;
}

export async function deploy(root, { signal, reload, query }) {
  const [progress, review, alerts] = [h('div'), h('div', { class: 'page' }), h('div', { role: 'alert' })];
  fill(
    root,
    heading('Review and deploy', 'What the saved config would change, checked against the cluster.'),
    alerts,
    progress,
    review,
  );
  const draw = redrawing(progress, progressCard);
  let watched = false;
  await poll(
    '/operation',
    600,
    signal,
    operation => {
      const running = operation.state === 'running';
      watched ||= running || operation.started === query.get('started');
      fill(alerts);
      if ((watched || operation.state === 'failed') && draw(operation))
        progress.querySelector('.events')?.scrollTo(0, 1e9);
      return running;
    },
    error => fill(alerts, failure(error)),
  );
  if (!signal.aborted) await showReview(review, reload);
}

function progressCard({ kind, state, by, started, events = [], outcome, failure: error }) {
  const result = outcome?.newRevision
    ? `Revision ${outcome.revision} is deployed.`
    : `Revision ${outcome?.revision} is up to date.`;
  return h(
    'section',
    { class: 'card', id: 'operation', 'data-state': state },
    h(
      'h2',
      { role: 'status' },
      `${capital(kind)} `,
      badge(state, { running: 'info', succeeded: 'good', failed: 'bad' }[state]),
    ),
    h('p', { class: 'muted' }, `Started by ${by}, `, time(started)),
    events.length > 0 &&
      h(
        'ol',
        { class: 'events', tabindex: 0, 'aria-label': 'Steps' },
        events.map(event => h('li', { class: 'line' }, eventLine(event))),
      ),
    state === 'running' && busy('Working. It goes on if you leave this page.'),
    state === 'succeeded' && notice('good', result, ' ', h('a', { href: '#/dashboard' }, 'Go to the dashboard')),
    outcome?.stale?.map(({ object, reason }) => notice('warn', `${object} still has an older value: ${reason}`)),
    error && failure(error),
  );
}

async function showReview(root, reload) {
  fill(root, card('', busy('Checking against the cluster…')));
  const [preflight, diff, draft] = await Promise.all([post('/preflight'), post('/diff'), get('/config')]);
  const alerts = h('div', { role: 'alert' });
  // The version is that of the diff which is shown, so nothing unseen is deployed.
  const begin = () => start('/deploy', { version: diff.version }).catch(error => fill(alerts, failure(error)));
  const summary = preflight.passed
    ? count(diff.changes.length, 'change')
    : `${count(preflight.problems.length, 'problem')} to fix first`;
  fill(
    root,
    diff.upgrade && upgradeNotice(diff.upgrade, draft),
    preflightCard(preflight),
    (preflight.passed || diff.changes.length > 0) && changesCard(diff, draft),
    h(
      'div',
      { class: 'bar' },
      alerts,
      h('span', {}, summary),
      h(
        'div',
        { class: 'actions' },
        draft.offered && button('Discard…', () => askToDiscard(draft, reload), { class: 'quiet' }),
        button('Check again', reload),
        button('Deploy', begin, { class: 'primary', disabled: !preflight.passed }),
      ),
    ),
  );
}

function upgradeNotice({ from, to, isDowngrade }, { offered }) {
  const origin = offered
    ? 'It is from the uploaded bundle, which the installation’s key has signed.'
    : 'It is from the file that the console was started with.';
  return notice(
    isDowngrade ? 'warn' : 'info',
    h(
      'strong',
      {},
      isDowngrade ? `This goes back from version ${from} to ${to}.` : `This replaces version ${from} with ${to}.`,
    ),
    ' ',
    origin,
  );
}

function preflightCard({ passed, problems, warnings }) {
  return h(
    'section',
    { class: 'card', id: 'preflight' },
    h('h2', {}, 'Preflight ', passed ? badge('passed', 'good') : badge('failed', 'bad')),
    passed && h('p', { class: 'muted' }, 'Secrets, keys, rights and the cluster’s requirements are in order.'),
    notes(problems, 'bad'),
    notes(warnings, 'warn'),
  );
}

const replacesConsole = ({ component, object, action }) =>
  !component && action !== 'created' && /^Deployment\/.*-console(-[0-9a-f]{8})?$/.test(object);

function changesCard({ changes, grants = [] }, draft) {
  const none = draft.saved ? 'The draft changes no object in the cluster.' : 'The cluster has this config already.';
  return card(
    'Changes',
    h('p', { class: 'muted' }, changes.length ? 'The values of Secrets are hidden.' : none),
    changes.some(replacesConsole) &&
      notice(
        'warn',
        'This replaces the console’s pod in the cluster. If that is the console you are using, log in again when it is back, and deploy once more to finish.',
      ),
    grants.map(({ account, role, field }) => notice('info', `The account ${account} gets ${role}, for ${field}.`)),
    changes.length > 0 && changeList(changes, { isPlan: true }),
  );
}
