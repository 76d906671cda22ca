import { post } from '../api.js';
import { busy, button, card, fill, h } from '../dom.js';
import { failure } from '../notes.js';

// uploadCard leads to the review, as an uploaded version is deployed like any other change.
export function uploadCard(signal) {
  const result = h('div', { role: 'status' });
  const choose = button('Upload a bundle…', () => file.click());
  const file = h('input', {
    type: 'file',
    accept: '.tar',
    hidden: true,
    'aria-label': 'Bundle',
    onchange: async () => {
      if (file.files.length === 0) return;
      fill(result, busy(`Uploading and verifying ${file.files[0].name}…`));
      choose.disabled = true;
      await post('/bundle', file.files[0]).then(
        () => {
          if (!signal.aborted) location.hash = '#/deploy';
        },
        error => fill(result, failure(error)),
      );
      choose.disabled = false;
      file.value = '';
    },
  });
  return card(
    'New version',
    h(
      'p',
      { class: 'muted' },
      'The bundle must be signed by the installation’s key. Push its images first, with ',
      h('code', {}, 'lanyard bundle push'),
      '.',
    ),
    h('p', {}, choose, file),
    result,
  );
}
