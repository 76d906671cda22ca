import { post } from './api.js';
import { ask } from './dialog.js';
import { h } from './dom.js';

// askToDiscard reloads the page afterwards, as the Application changes when an uploaded version goes.
export function askToDiscard(draft, reload) {
  ask({
    title: 'Discard the draft?',
    verb: 'Discard',
    danger: true,
    body: h(
      'p',
      {},
      'Every change that is not deployed is lost, with any value that was entered since the last deploy',
      draft.offered && ' and the uploaded version',
      '.',
    ),
    act: () => post('/config/discard', { version: draft.version }).then(reload),
  });
}
