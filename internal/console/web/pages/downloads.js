import { download } from '../api.js';
import { ask } from '../dialog.js';
import { button, card, h, labelled, withProgress } from '../dom.js';
import { failure, notice } from '../notes.js';

const saved = name => notice('good', `${name} is downloaded.`);

export function downloadsCard(isDeployed) {
  const result = h('div', { role: 'status' });
  const support = button('Download a support bundle', () =>
    withProgress(support, result, 'Collecting…', () => download('/support-bundle').then(saved, failure)),
  );
  return card(
    'Support and recovery',
    h(
      'p',
      { class: 'muted' },
      'A support bundle has the status, the objects and the logs, with every known credential blanked. ',
      'A backup has the values that cannot be made again, and the history. It does not have your data or your own Secrets.',
    ),
    h('div', { class: 'buttons' }, support, isDeployed && button('Download a backup…', () => askForBackup(result))),
    result,
  );
}

function askForBackup(result) {
  const [first, second] = [1, 2].map(() =>
    h('input', { type: 'password', required: true, autocomplete: 'new-password' }),
  );
  ask({
    title: 'Download a backup',
    verb: 'Download',
    body: [
      h(
        'p',
        {},
        'The file holds credentials, encrypted with this passphrase. Nobody can open it if the passphrase is lost.',
      ),
      labelled('Passphrase', first),
      labelled('Repeat it', second),
    ],
    async act() {
      if (first.value !== second.value) throw new Error('the two passphrases differ');
      result.replaceChildren(saved(await download('/backup', { passphrase: first.value })));
    },
  });
}
