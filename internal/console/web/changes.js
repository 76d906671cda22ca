// The changes of a diff, and the events of an operation.
import { badge, h, objectName } from './dom.js';
import { notice } from './notes.js';
import { linked, reword } from './wording.js';

const tones = { created: 'good', ready: 'good', deleted: 'bad', recreated: 'warn', restarted: 'warn', updated: 'info' };
const planned = {
  created: 'create',
  updated: 'update',
  recreated: 'recreate',
  deleted: 'delete',
  kept: 'keep',
  restarted: 'restart',
  ran: 'run',
};

export function eventLine({ action, object, component, detail }, words = {}) {
  return [
    badge(words[action] ?? action, tones[action]),
    h('span', {}, objectName(object ?? component), detail && h('small', {}, linked(reword(detail)))),
  ];
}

export function changeList(changes, { isPlan } = {}) {
  return h(
    'ul',
    { class: 'changes' },
    changes.map(change => {
      const line = eventLine(change, isPlan ? planned : {});
      return h(
        'li',
        {},
        change.unified
          ? h('details', { open: change.action === 'updated' }, h('summary', { class: 'line' }, line), unified(change))
          : h('div', { class: 'line' }, line),
      );
    }),
  );
}

// lossNotice warns of the one kind of change that no rollback undoes.
export function lossNotice(changes) {
  const lost = changes.filter(
    ({ action, object }) => action === 'deleted' && /^Secret\/.*-inline-[0-9a-f]{8}$/.test(object),
  );
  const names = lost.map(({ object }) => object).join(', ');
  return names && notice('warn', `This deletes values that were entered, and no rollback brings them back: ${names}`);
}

function unified(change) {
  const kinds = { '+': 'added', '-': 'removed', '@': 'hunk' };
  return h(
    'pre',
    { class: 'diff', tabindex: 0, role: 'region', 'aria-label': `Changes to ${change.object}` },
    h(
      'code',
      {},
      change.unified
        .trimEnd()
        .split('\n')
        .map(line => h('span', { class: kinds[line[0]] }, `${line}\n`)),
    ),
  );
}
