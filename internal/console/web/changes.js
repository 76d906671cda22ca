// The changes of a diff, and the events of an operation.
import { badge, h, objectName } from './dom.js';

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
    h('span', {}, objectName(object ?? component), detail && h('small', {}, detail)),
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
