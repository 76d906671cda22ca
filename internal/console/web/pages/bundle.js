import { post } from '../api.js';
import { changeList } from '../changes.js';
import { busy, button, card, fill, h, labelled } from '../dom.js';
import { failure, notes, notice } from '../notes.js';
import { start } from './deploy.js';

export function uploadCard() {
  const result = h('div', { role: 'status' });
  const fail = error => fill(result, failure(error));
  const file = h('input', { type: 'file', accept: '.tar', onchange: async () => {
    if (file.files.length === 0) return;
    fill(result, busy('Uploading and verifying…'));
    await post('/bundle', file.files[0]).then(reply => fill(result, review(reply, fail)), fail);
    file.value = '';
  } });
  return card('New version',
    h('p', { class: 'muted' }, 'The bundle must be signed by the installation’s key. Push its images first, with ', h('code', {}, 'lanyard bundle push'), '.'),
    labelled('Bundle', file), result);
}

function review({ upload, application, applicationVersion, changes, problems = [], warnings = [] }, fail) {
  return [
    notice('good', `This is ${application} ${applicationVersion}, signed by the installation’s key.`),
    notes(problems, 'bad'), notes(warnings, 'warn'), changeList(changes),
    problems.length === 0 && h('div', { class: 'actions' },
      button(`Deploy ${applicationVersion}`, () => start('/bundle/deploy', { upload }).catch(fail), { class: 'primary' })),
  ];
}
