// What several pages show of a revision.
import { badge, h } from './dom.js';
import { logList } from './logs.js';
import { notice, sentence } from './notes.js';

export const outcomeBadge = outcome => badge(outcome, { succeeded: 'good', pending: 'info' }[outcome] ?? 'bad');

export const whyItFailed = ({ reason, logs }) =>
  reason && h('div', { class: 'why' }, notice('bad', sentence(reason)), logList(logs));
