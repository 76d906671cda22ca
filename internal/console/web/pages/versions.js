import { get } from '../api.js';
import { changeList } from '../changes.js';
import { ask } from '../dialog.js';
import { badge, busy, button, capital, card, empty, fill, h, heading, labelled, select, time } from '../dom.js';
import { failure, notice } from '../notes.js';
import { uploadCard } from './bundle.js';
import { start } from './deploy.js';

export const outcomeBadge = outcome => badge(outcome, { succeeded: 'good', pending: 'info' }[outcome] ?? 'bad');

export async function versions(root, { signal }) {
  const [{ revisions }, draft] = await Promise.all([get('/revisions'), get('/config')]);
  const top = heading('Versions', 'Every deploy and rollback, from this console and from the command line.');
  const newestFirst = revisions.toReversed();
  const comparable = newestFirst.filter(r => r.operation !== 'uninstall');
  fill(
    root,
    top,
    revisions.length === 0
      ? empty('The first deploy starts the history.')
      : [
          card(
            'History',
            h(
              'ol',
              { class: 'revisions' },
              newestFirst.map((revision, i) => row(revision, newestFirst[i + 1], i === 0, draft)),
            ),
          ),
          draft.takesBundles && uploadCard(signal),
          comparable.length > 1 && comparison(comparable.map(r => [String(r.number), `Revision ${r.number}`])),
        ],
  );
}

function row(
  { number, operation, restores, outcome, application, version, by, changed = [], time: at },
  previous,
  isLatest,
  draft,
) {
  const title = restores
    ? `Rollback to ${restores}`
    : operation === 'upgrade' && version === previous?.version
      ? 'Update'
      : capital(operation);
  const action = isLatest
    ? button('Redeploy…', () => askToRedeploy(number, draft))
    : button('Roll back…', () => askToRollBack(number, draft), { 'aria-label': `Roll back to revision ${number}` });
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
        isLatest && badge('current'),
      ),
      h('p', { class: 'muted' }, time(at), by && ` by ${by}`),
      changed.length > 0 &&
        h(
          'p',
          { class: 'chips' },
          h('span', { class: 'muted' }, 'Changed'),
          changed.map(name => h('code', {}, name)),
        ),
    ),
    operation !== 'uninstall' && action,
  );
}

const draftWarning = draft => draft.saved && notice('warn', 'There is a draft. A new revision sets it aside.');

function askToRedeploy(number, draft) {
  ask({
    title: `Redeploy revision ${number}?`,
    verb: 'Redeploy',
    act: () => start('/redeploy'),
    body: [
      h(
        'p',
        {},
        'This repairs whatever has drifted, and restarts the workloads whose credentials have changed. No credential is overwritten.',
      ),
      draftWarning(draft),
    ],
  });
}

function askToRollBack(revision, draft) {
  ask({
    title: `Roll back to revision ${revision}?`,
    verb: 'Roll back',
    danger: true,
    act: () => start('/rollback', { revision }),
    body: [
      h('p', {}, 'This restores its version and its settings. Every credential keeps its present source and value.'),
      draftWarning(draft),
    ],
  });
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
