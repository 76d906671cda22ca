import { get, post } from '../api.js';
import { badge, busy, button, card, fill, h, help, withProgress } from '../dom.js';
import { failure, notes } from '../notes.js';

export function updatesCard({ takesBundles }, signal) {
  const body = h('div', { class: 'page' });
  async function look() {
    fill(body, busy('Looking for newer versions…'));
    const found = await get('/updates').then(reply => updateList(reply, takesBundles, signal), failure);
    fill(body, found, h('p', {}, button('Look again', look)));
  }
  look();
  return h('div', { id: 'updates' }, card('Available updates', body));
}

function updateList({ from, versions, warnings }, takesBundles, signal) {
  if (!from)
    return h(
      'p',
      { class: 'muted' },
      'The console does not know where this application is published. Tell it with ',
      h('code', {}, '--updates-from'),
      ', or with ',
      h('code', {}, 'console.updatesFrom'),
      '.',
    );
  return [
    notes(warnings, 'warn'),
    !versions.length && h('p', { class: 'muted' }, `There is no newer version in ${from}.`),
    versions.toReversed().map(update => updateRow(update, takesBundles, signal)),
  ];
}

function updateRow({ version, location: address, notes: releaseNotes, path, allowsRollback }, takesBundles, signal) {
  const result = h('div', { role: 'status' });
  const offered = () => {
    if (!signal.aborted) location.hash = '#/deploy';
  };
  const review = button(`Review ${version}…`, () =>
    withProgress(review, result, 'Verifying…', () => post('/updates/offer', { version }).then(offered, failure)),
  );
  return h(
    'div',
    { class: 'update', 'data-update': version },
    h(
      'div',
      { class: 'heading' },
      h('p', {}, h('strong', {}, version), ' ', !allowsRollback && badge('no rollback', 'warn')),
      path?.length === 1 && (takesBundles ? review : h('code', {}, address)),
    ),
    !path?.length && h('p', { class: 'muted' }, 'None of the versions that were found leads to this one.'),
    path?.length > 1 && h('p', {}, `Install ${path[0]} first. The path is ${path.join(' → ')}.`),
    help(releaseNotes),
    result,
  );
}
