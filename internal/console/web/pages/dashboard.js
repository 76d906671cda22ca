import { poll } from '../api.js';
import { badge, card, count, empty, fill, h, heading, help, objectName, redrawing, time } from '../dom.js';
import { failure, notes, notice } from '../notes.js';
import { expiryBadge, staleWorkloads } from './credentials.js';
import { outcomeBadge } from './versions.js';

export function dashboard(root, { application, signal }) {
  const alerts = h('div', { role: 'alert' });
  const body = h('div', { class: 'page' });
  const top = heading(
    application.title,
    '',
    h('a', { class: 'button', href: 'api/v1/config/download', download: 'install.yaml' }, 'Download config'),
  );
  top.querySelector('p').replaceWith(help(application.help) ?? '');
  fill(root, top, alerts, body);
  const draw = redrawing(body, reply => overview(reply, application));
  poll(
    '/status',
    4000,
    signal,
    reply => {
      fill(alerts);
      draw(reply);
    },
    error => fill(alerts, failure(error)),
  );
}

const callToDeploy = (tone, ...text) =>
  h(
    'div',
    { class: `note ${tone} call` },
    h('span', {}, text),
    h('a', { class: 'button', href: '#/deploy' }, 'Review and deploy'),
  );

function overview({ status, links, draftSaved }, application) {
  const draft = draftSaved && callToDeploy('info', 'A draft saved ', time(draftSaved), ' is not deployed yet.');
  if (!status) return [draft, empty(`${application.title} ${application.version} is ready to be configured.`)];
  const { revision } = status;
  const unfinished = revision.outcome === 'pending' ? 'is being deployed, or was cut short' : 'did not finish';
  return [
    revision.outcome !== 'succeeded' &&
      callToDeploy('warn', `Revision ${revision.number} ${unfinished}. The next deploy completes it.`),
    revision.outcome === 'succeeded' && draft,
    revision.version !== application.version &&
      !draft &&
      callToDeploy('info', `Version ${application.version} is ready to be deployed.`),
    revision.operation === 'uninstall' && notice('warn', 'The application has been uninstalled.'),
    notes(status.problems, 'bad'),
    h('div', { class: 'tiles' }, healthTile(status), versionTile(revision), credentialsTile(status.credentials)),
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
  return tile(
    'Health',
    healthy ? 'Healthy' : 'Needs attention',
    healthy ? 'good' : 'bad',
    `${objects.filter(o => o.ready).length} of ${count(objects.length, 'object')} ready`,
  );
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

function credentialsTile(list) {
  const stale = staleWorkloads(list).size;
  const [soonest] = list
    .map(c => c.expires)
    .filter(Boolean)
    .sort();
  return tile(
    'Credentials',
    stale ? count(stale, 'stale workload') : 'Up to date',
    stale ? 'warn' : '',
    h('a', { href: '#/credentials' }, count(list.length, 'credential')),
    soonest && h('span', { class: 'expiry' }, 'Certificate ', expiryBadge(soonest)),
  );
}

function component([name, objects]) {
  const waiting = objects.filter(o => !o.ready).length;
  return h(
    'details',
    { class: 'component', open: waiting > 0 },
    h(
      'summary',
      { class: 'line' },
      waiting ? badge('not ready', 'bad') : badge('ready', 'good'),
      h(
        'span',
        {},
        h('strong', {}, name || 'Lanyard’s own'),
        ' ',
        h('span', { class: 'muted' }, count(objects.length, 'object')),
      ),
    ),
    h(
      'ul',
      {},
      objects.map(o =>
        h(
          'li',
          { class: 'line' },
          o.ready ? badge('ready') : badge('not ready', 'bad'),
          h('span', {}, objectName(o.object), o.detail && h('small', {}, o.detail)),
        ),
      ),
    ),
  );
}
