import { poll, post } from '../api.js';
import {
  badge,
  busy,
  button,
  card,
  count,
  empty,
  fill,
  h,
  heading,
  help,
  objectName,
  redrawing,
  time,
} from '../dom.js';
import { chartNotes } from '../logs.js';
import { callToAction, failure, notes, notice } from '../notes.js';
import { follow } from '../operation.js';
import { outcomeBadge, whyItFailed } from '../revision.js';
import { uploadCard } from './bundle.js';
import { daysUntil, expiryBadge, expiryNoticeDays, staleWorkloads } from './credentials.js';
import { outdatedFileNotice } from './deploy.js';
import { downloadsCard } from './downloads.js';

export function dashboard(root, { application, signal }) {
  const alerts = h('div', { role: 'alert' });
  const body = h('div', { class: 'page' }, busy('Loading…'));
  const [downloads, tools] = [h('div', { class: 'actions' }), h('div', { class: 'page' })];
  const top = heading(application.title, '', downloads);
  top.querySelector('p').replaceWith(help(application.help) ?? '');
  fill(root, top, alerts, body, tools);
  const draw = redrawing(body, reply => reply && overview(reply, application));
  const drawDownloads = redrawing(downloads, configLinks);
  // The tools are drawn apart, so that a change of health does not sweep away their results.
  const drawTools = redrawing(tools, ({ isDeployed, takesBundles }) => [
    isDeployed ? testsCard(signal) : takesBundles && uploadCard(signal),
    downloadsCard(isDeployed),
  ]);
  poll(
    '/status',
    4000,
    signal,
    reply => {
      const revision = reply.status?.revision;
      fill(alerts);
      draw(reply);
      drawDownloads({
        revision: revision?.number,
        hasDraft: Boolean(reply.draftSaved) || reply.version !== revision?.version,
      });
      drawTools({ isDeployed: Boolean(revision), takesBundles: reply.takesBundles });
    },
    error => {
      fill(alerts, failure(error));
      // A health that was good a while ago says nothing of now.
      draw(null);
    },
  );
}

function configLinks({ revision, hasDraft }) {
  const link = (text, query) => h('a', { class: 'button', href: `api/v1/config/download${query}`, download: '' }, text);
  if (!revision) return link('Download config (draft)', '');
  return [link(`Download config (revision ${revision})`, ''), hasDraft && link('Download the draft', '?draft=true')];
}

function testsCard(signal) {
  const result = h('div', { class: 'page' });
  const run = button('Run the tests', async () => {
    run.disabled = true;
    fill(result, busy('Starting…'));
    await post('/test').then(
      started => follow(result, signal, started),
      error => fill(result, failure(error)),
    );
    run.disabled = false;
  });
  return card(
    'Tests',
    h('p', { class: 'muted' }, 'The tests that come with the application’s charts.'),
    h('p', {}, run),
    result,
  );
}

const callToDeploy = (tone, ...text) =>
  callToAction(tone, text, h('a', { class: 'button', href: '#/deploy' }, 'Review and deploy'));

function overview({ status, links, draftSaved, version, fileIsOutdated }, application) {
  const draft = draftSaved && callToDeploy('info', 'A draft saved ', time(draftSaved), ' is not deployed yet.');
  if (!status) return [draft, empty(`${application.title} ${version} is ready to be configured.`)];
  const { revision } = status;
  const drifted = status.objects.filter(o => o.drift).length;
  const unfinished = { pending: 'is being deployed, or was cut short', failed: 'has failed' }[revision.outcome];
  return [
    revision.outcome !== 'succeeded' &&
      callToDeploy(
        'warn',
        `Revision ${revision.number} ${unfinished ?? 'did not finish'}. Deploy again, or `,
        h('a', { href: '#/versions' }, 'roll back'),
        '.',
      ),
    whyItFailed(revision),
    revision.outcome === 'succeeded' && draft,
    revision.version !== version && !draft && callToDeploy('info', `Version ${version} is ready to be deployed.`),
    revision.operation === 'uninstall' && notice('warn', 'The application has been uninstalled.'),
    fileIsOutdated && outdatedFileNotice(),
    drifted > 0 &&
      callToAction(
        'warn',
        `${count(drifted, 'object')} drifted from revision ${revision.number}. A redeploy puts that back.`,
        h('a', { class: 'button', href: '#/versions' }, 'Go to Versions'),
      ),
    notes(status.problems, 'bad'),
    h('div', { class: 'tiles' }, healthTile(status), versionTile(revision), credentialsTile(status)),
    links.length > 0 &&
      card(
        'Links',
        h(
          'ul',
          { class: 'links' },
          links.map(({ title, url }) =>
            h(
              'li',
              {},
              h('a', { href: url, target: '_blank', rel: 'noreferrer' }, h('strong', {}, title), h('small', {}, url)),
            ),
          ),
        ),
      ),
    status.objects.length > 0 &&
      card(
        'Components',
        [...Map.groupBy(status.objects, o => o.component ?? '')].sort(([a], [b]) => !a - !b).map(component),
      ),
    status.notes && card('Notes', chartNotes(status.notes)),
  ];
}

const tile = (title, figure, tone, ...detail) =>
  h(
    'section',
    { class: 'card tile' },
    h('h2', {}, title),
    h('p', { class: `figure ${tone}` }, figure),
    h('p', { class: 'muted' }, detail),
  );

function healthTile({ healthy, objects }) {
  const ready = `${objects.filter(o => o.ready).length} of ${count(objects.length, 'object')} ready`;
  const stopped = objects.filter(o => o.stopped).length;
  if (!healthy) return tile('Health', 'Needs attention', 'bad', ready);
  return stopped
    ? tile('Health', `${count(stopped, 'workload')} stopped`, 'warn', ready)
    : tile('Health', 'Healthy', 'good', ready);
}

function versionTile({ version, number, outcome, time: at }) {
  return tile(
    'Version',
    version,
    '',
    h('a', { href: '#/versions' }, `Revision ${number}`),
    ', ',
    time(at),
    ' ',
    outcome !== 'succeeded' && outcomeBadge(outcome),
  );
}

function credentialsTile({ credentials: list, problems = [] }) {
  const stale = staleWorkloads(list).size;
  const [soonest] = list
    .map(c => c.expires)
    .filter(Boolean)
    .sort();
  const [, figure, tone] = [
    [soonest && daysUntil(soonest) < 0, 'Certificate expired', 'bad'],
    [list.some(c => c.failedJob), 'A rotation has failed', 'bad'],
    [list.some(c => problems.some(({ field }) => field === c.field)), 'Need attention', 'bad'],
    [stale, count(stale, 'stale workload'), 'warn'],
    [soonest && daysUntil(soonest) < expiryNoticeDays, 'Certificate expires soon', 'warn'],
    [true, 'Up to date', ''],
  ].find(([applies]) => applies);
  return tile(
    'Credentials',
    figure,
    tone,
    h('a', { href: '#/credentials' }, count(list.length, 'credential')),
    soonest && h('span', { class: 'expiry' }, 'Certificate ', expiryBadge(soonest)),
  );
}

function stateBadge(objects, readyTone) {
  if (objects.some(o => !o.ready)) return badge('not ready', 'bad');
  if (objects.some(o => o.drift)) return badge('drifted', 'warn');
  return objects.some(o => o.stopped) ? badge('stopped', 'warn') : badge('ready', readyTone);
}

function component([name, objects]) {
  const title = h(
    'span',
    {},
    h('strong', {}, name || 'Lanyard’s own'),
    ' ',
    h('span', { class: 'muted' }, count(objects.length, 'object')),
  );
  const line = o =>
    h(
      'li',
      { class: 'line' },
      stateBadge([o]),
      h(
        'span',
        {},
        objectName(o.object),
        [o.detail, o.drift].map(text => text && h('small', {}, text)),
      ),
    );
  return h(
    'details',
    { class: 'component', open: objects.some(o => !o.ready || o.drift || o.stopped) },
    h('summary', { class: 'line' }, stateBadge(objects, 'good'), title),
    h('ul', {}, objects.map(line)),
  );
}
