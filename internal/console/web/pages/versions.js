import { get, getQuietly, poll } from '../api.js';
import { changeList } from '../changes.js';
import {
  badge,
  busy,
  button,
  capital,
  card,
  empty,
  fill,
  h,
  heading,
  labelled,
  redrawing,
  select,
  time,
} from '../dom.js';
import { callToAction, failure } from '../notes.js';
import { askToCancel } from '../operation.js';
import { outcomeBadge, whyItFailed } from '../revision.js';
import { uploadCard } from './bundle.js';
import { releaseNotesCard } from './deploy.js';
import { askToRedeploy, askToRollBack } from './rollback.js';
import { updatesCard } from './updates.js';

export async function versions(root, { application, signal, reload }) {
  const [{ revisions }, draft, operation] = await Promise.all(['/revisions', '/config', '/operation'].map(get));
  const [alerts, history] = [h('div', { role: 'alert' }), h('div', { class: 'page' })];
  const draw = redrawing(history, ({ list, running }) => historyCard(list, { draft, running, reload }));
  let shown;
  function show(list, { kind, state, by, started }) {
    const running = state === 'running' && { kind, by, started };
    shown = list;
    fill(alerts);
    draw({ list, running });
    return Boolean(running) || list.at(-1)?.outcome === 'pending';
  }
  const isChanging = show(revisions, operation);
  const comparable = revisions.toReversed().filter(r => r.operation !== 'uninstall');
  fill(
    root,
    heading('Versions', 'Every deploy and rollback, from this console and from the command line.'),
    alerts,
    history,
    updatesCard(draft, signal),
    draft.takesBundles && uploadCard(signal),
    releaseNotesCard(application),
    comparable.length > 1 && comparison(comparable.map(r => [String(r.number), `Revision ${r.number}`])),
  );
  const refresh = async latest => show((await getQuietly('/revisions')).revisions, latest);
  function failed(error) {
    fill(alerts, failure(error));
    // Nobody knows whether it is still running.
    draw({ list: shown, running: false });
  }
  if (isChanging) poll('/operation', 1500, signal, refresh, failed);
}

function historyCard(revisions, context) {
  const { running } = context;
  const newestFirst = revisions.toReversed();
  const rows = newestFirst.map((revision, i) => row(revision, newestFirst[i + 1], i === 0, context));
  return [
    running &&
      callToAction(
        'info',
        [`A ${running.kind} by ${running.by} is running. `, h('a', { href: '#/deploy' }, 'Follow it')],
        button('Cancel…', () => askToCancel(running)),
      ),
    rows.length
      ? card('History', h('ol', { class: 'revisions' }, rows))
      : empty('The first deploy starts the history.'),
  ];
}

function row(revision, previous, isLatest, context) {
  const { number, operation, restores, outcome, application, version, by, changed = [], time: at } = revision;
  const title = restores
    ? `Rollback to ${restores}`
    : operation === 'upgrade' && version === previous?.version
      ? 'Update'
      : capital(operation);
  const action = isLatest
    ? button('Redeploy…', () => askToRedeploy(revision, context))
    : button('Roll back…', () => askToRollBack(revision, context), { 'aria-label': `Roll back to revision ${number}` });
  return h(
    'li',
    { 'data-revision': number },
    h('span', { class: 'number' }, String(number)),
    h(
      'div',
      {},
      h(
        'p',
        {},
        h('strong', {}, title),
        ` · ${application} ${version} `,
        outcomeBadge(outcome),
        ' ',
        isLatest && badge(outcome === 'succeeded' ? 'current' : 'latest'),
      ),
      h('p', { class: 'muted' }, time(at), by && ` by ${by}`),
      changed.length > 0 &&
        h(
          'p',
          { class: 'chips' },
          h('span', { class: 'muted' }, 'Changed'),
          changed.map(name => h('code', {}, name)),
        ),
      whyItFailed(revision),
    ),
    operation !== 'uninstall' && action,
  );
}

function comparison(options) {
  const result = h('div');
  const [from, to] = [options[1], options[0]].map(([number]) => select(options, number, { oninput: compare }));
  let latest = 0;
  async function compare() {
    const turn = ++latest;
    fill(result, busy('Comparing…'));
    const content = await get(`/revisions/diff?from=${from.value}&to=${to.value}`).then(
      ({ changes }) =>
        changes.length
          ? changeList(changes)
          : h(
              'p',
              { class: 'muted' },
              'They render the same objects. The history holds no credential’s value, so a new one does not show here.',
            ),
      failure,
    );
    if (turn === latest) fill(result, content);
  }
  compare();
  return card('Compare', h('div', { class: 'pickers' }, labelled('From', from), labelled('To', to)), result);
}
