import { getQuietly, poll, post } from '../api.js';
import { ask } from '../dialog.js';
import { badge, busy, button, count, empty, fill, h, heading, objectName, redrawing, time } from '../dom.js';
import { logList } from '../logs.js';
import { callToAction, failure, notes, notice, sentence } from '../notes.js';
import { isField, titleOf } from '../titles.js';

export const expiryNoticeDays = 14;

const sources = {
  value: 'Entered value',
  fromEnv: 'Entered value',
  fromFile: 'Entered value',
  secretRef: 'Existing Secret',
  generate: 'Generated',
  externalSecret: 'External Secrets Operator',
  certificate: 'cert-manager',
  storeRef: 'Store',
  serviceAccountRef: 'Existing account',
  workloadIdentity: 'Cloud identity',
};
const ways = {
  variable: 'variable',
  file: 'file',
  subPath: 'file',
  pullSecret: 'image pulls',
  ingressTLS: 'TLS',
  selector: 'reference',
  byName: 'read by name',
  serviceAccount: 'runs as',
};
const rotations = {
  restart: 'Restarts on rotation',
  inPlace: 'Reloads on rotation',
  manual: 'Restarted only by a forced sync',
  job: 'Tells the server of a new value',
  nextPod: 'New pods get a new value',
  byReader: 'Read as needed',
};

export function credentials(root, { signal }) {
  const [alerts, result] = [h('div', { role: 'alert' }), h('div', { class: 'page', id: 'result', role: 'status' })];
  const body = h('div', { class: 'page' }, busy('Loading…'));
  const syncButton = button('Sync now', () => sync(false));
  fill(
    root,
    heading('Credentials', 'Which Secret feeds which workload, and how. No value is ever shown.', syncButton),
    alerts,
    result,
    body,
  );
  // A failure is shown until the state has changed, and a success until the state has a problem.
  let hasFailed = false;
  const draw = redrawing(body, state => {
    if (state?.credentials) return overview(state, { sync, report });
    return state && empty('After the first deploy, this page shows where each credential goes.');
  });
  async function show({ status }) {
    const { credentials: audits } = await getQuietly('/credentials');
    fill(alerts);
    syncButton.hidden = !status;
    const hasChanged = draw({ credentials: status?.credentials, problems: status?.problems, audits });
    if (hasChanged && (hasFailed || status?.problems) && !syncButton.disabled) fill(result);
  }
  function failed(error) {
    fill(alerts, failure(error));
    draw(null);
  }
  async function report(...content) {
    hasFailed = false;
    await getQuietly('/status').then(show).catch(failed);
    fill(result, content).scrollIntoView({ block: 'nearest' });
  }
  async function sync(force) {
    syncButton.disabled = body.inert = true;
    fill(result, busy('Syncing…'));
    try {
      await report(syncReport('The sync is done.', await post('/credentials/sync', { force })));
    } catch (error) {
      await report(failure(error));
      hasFailed = true;
    }
    syncButton.disabled = body.inert = false;
  }
  poll('/status', 3000, signal, show, failed);
}

function syncReport(lead, { changes, stale = [], warnings }) {
  const lines = (changes ?? []).map(({ object, action }) => h('li', {}, objectName(object), ` ${action}`));
  return [
    notice('good', lead, lines.length ? h('ul', {}, lines) : ' There was nothing to change.'),
    stale.map(({ object, reason }) => notice('warn', `${object} still has an older value. `, sentence(reason))),
    notes(warnings, 'warn'),
  ];
}

// staleWorkloads counts a rotation Job that is due only if no workload waits for it.
export function staleWorkloads(list) {
  const objects = list.flatMap(c => c.stale ?? []).map(stale => stale.object);
  const workloads = objects.filter(object => !list.some(c => object === `Job/${c.rotationJob}`));
  return new Set(workloads.length ? workloads : objects);
}

function overview({ credentials: list, problems, audits }, { sync, report }) {
  const stale = staleWorkloads(list).size;
  const isHeld = list.some(c => c.stale?.some(({ reason }) => reason.includes('--force')));
  const auditOf = c => audits.find(({ field }) => field === c.field) ?? {};
  return [
    stale > 0 &&
      callToAction(
        'warn',
        `A changed credential has not reached ${count(stale, 'workload')}.`,
        h(
          'span',
          { class: 'actions' },
          button('Sync and restart', () => sync(false)),
          isHeld && button('Force the held restarts', () => sync(true)),
        ),
      ),
    notes(problems, 'bad'),
    list.length ? list.map(c => picture(c, auditOf(c), report)) : notice('info', 'No credential is set.'),
  ];
}

export const daysUntil = moment => Math.floor((new Date(moment) - Date.now()) / 86_400_000);

export function expiryBadge(expires) {
  const days = daysUntil(expires);
  if (days < 0) return badge('expired', 'bad');
  return badge(
    days ? `expires in ${count(days, 'day')}` : 'expires within a day',
    days < expiryNoticeDays ? 'warn' : 'good',
  );
}

function ageOf(since) {
  const days = Math.floor((Date.now() - new Date(since)) / 86_400_000);
  return days < 1 ? 'under a day' : count(days, 'day');
}

function facts(c, { since, rotated, rotatedBy, due, pending }) {
  const schedule = due ? [time(due), ' ', daysUntil(due) < 0 && badge('overdue', 'warn')] : 'not scheduled';
  const rows = [
    ['Age', since && [ageOf(since), ', since ', time(since)]],
    ['Last rotation', rotated && [time(rotated), rotatedBy && ` by ${rotatedBy}`]],
    ['Next rotation', c.source === 'generate' && schedule],
    ['Copied from the store', c.copied && time(c.copied)],
    ['Rotation Job', c.rotationJob && [h('code', {}, c.rotationJob), ' ', jobBadge(c, pending)]],
  ].filter(([, value]) => value);
  return h(
    'dl',
    { class: 'facts' },
    rows.map(([term, value]) => h('div', {}, h('dt', {}, term), h('dd', {}, value))),
  );
}

function jobBadge({ failedJob }, isPending) {
  if (failedJob) return badge('failed', 'bad');
  return isPending && badge('a new value waits for it', 'warn');
}

function picture(c, audit, report) {
  const title = isField(c.field) ? titleOf(c.field) : c.field;
  const consumers = Map.groupBy(c.uses ?? [], use => use.object);
  return h(
    'section',
    { class: 'card', 'data-credential': c.field },
    h(
      'div',
      { class: 'heading' },
      h('h2', {}, title, ' ', c.expires && expiryBadge(c.expires)),
      c.source === 'generate' &&
        button('Rotate…', () => askToRotate(c.field, title, report), { 'aria-label': `Rotate ${title}` }),
    ),
    facts(c, audit),
    logList(c.failedJob?.logs),
    h(
      'div',
      { class: 'flow' },
      h(
        'div',
        { class: 'node origin' },
        h('small', {}, sources[c.source] ?? c.source),
        h('code', {}, c.secret || c.serviceAccount),
      ),
      h(
        'ul',
        {},
        consumers.size
          ? [...consumers].map(([object, uses]) =>
              consumer(
                object,
                uses,
                c.stale?.find(stale => stale.object === object),
              ),
            )
          : h('li', {}, h('div', { class: 'edge' }), h('div', { class: 'node muted' }, 'Nothing uses it')),
      ),
    ),
  );
}

function consumer(object, uses, stale) {
  const labels = new Map(uses.map(use => [`${use.via} ${use.target}`, use]));
  const [kind, name] = object.split('/');
  return h(
    'li',
    { class: stale && 'stale' },
    h(
      'div',
      { class: 'edge' },
      [...labels.values()].map(use =>
        h(
          'span',
          {},
          `${use.derived ? 'derived ' : ''}${ways[use.via] ?? use.via} `,
          ['variable', 'file', 'subPath', 'selector'].includes(use.via) && h('code', {}, use.target),
        ),
      ),
    ),
    h(
      'div',
      { class: 'node' },
      h('small', {}, kind),
      h('code', {}, name),
      ' ',
      stale && badge('stale', 'warn'),
      h('small', {}, stale ? sentence(stale.reason) : rotations[uses[0].onRotation]),
    ),
  );
}

function askToRotate(field, title, report) {
  const force = h('input', { type: 'checkbox' });
  const override = h('label', { class: 'agree', hidden: true }, force, 'Rotate it all the same');
  ask({
    title: `Rotate ${title}?`,
    verb: 'Rotate',
    danger: true,
    body: [
      h(
        'p',
        {},
        'Lanyard generates a new value, and restarts the workloads that need it. The old value cannot be brought back.',
      ),
      override,
    ],
    async act() {
      const done = await post('/credentials/rotate', { field, force: force.checked }).catch(error => {
        // The server refuses an immutable field once, and says why.
        if (!error.message.includes('--force') || force.checked) throw error;
        override.hidden = false;
        throw error.problems ? new Error(`It ${error.problems[0].message}.`) : error;
      });
      await report(syncReport(`${title} was rotated.`, done));
    },
  });
}
