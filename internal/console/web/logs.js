// Text that a chart or a container has printed. The server has taken the installation's values out of it.
import { h } from './dom.js';

export const printed = (label, text) =>
  h('pre', { class: 'printed', tabindex: 0, role: 'region', 'aria-label': label }, text);

export function logList(logs = []) {
  return logs.map(({ pod, container, text, truncated, error }) => {
    const origin = [pod, container].filter(Boolean).join(' / ');
    return h(
      'div',
      { class: 'log' },
      h('small', { class: 'muted' }, origin, truncated && ' (the end only)'),
      error
        ? h('p', { class: 'muted' }, `The log is not shown: ${error}`)
        : printed(`Log of ${origin}`, text || '(empty)'),
    );
  });
}

export const chartNotes = (list = []) =>
  list.map(({ component, text }) =>
    h(
      'div',
      { class: 'log' },
      h('small', { class: 'muted' }, `Notes of ${component}`),
      printed(`Notes of ${component}`, text),
    ),
  );
