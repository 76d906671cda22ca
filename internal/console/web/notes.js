// Problems, warnings and failures, as they are shown.
import { capital, h } from './dom.js';
import { fieldLink, isField } from './titles.js';
import { linked, reword } from './wording.js';

const verb = /^(is|has|does|lacks|would|gets|cannot) /;
const prefixes = { bad: 'Error: ', warn: 'Warning: ' };

export const notice = (tone, ...children) =>
  h('div', { class: `note ${tone}` }, h('span', { class: 'unseen' }, prefixes[tone]), children);

// callToAction is a notice with a link or a button at its end.
export const callToAction = (tone, text, action) =>
  h('div', { class: `note ${tone} call` }, h('span', {}, text), action);

// sentence is for any text of the server's that may tell the reader what to do.
export const sentence = text => linked(capital(reword(text)));

// What a required field takes is told in the words of a file, and the form shows it better.
function remedyOf({ message, remedy }) {
  const text = reword(remedy).trim();
  return text && message !== 'is required' && h('small', {}, linked(text));
}

// note is for beside a field. Its subject is the setting within the field that it is about, if any.
export function note(problem, tone, subject) {
  const message = reword(problem.message);
  const text = verb.test(message) ? `${subject || 'This'} ${message}` : [subject, message].filter(Boolean).join(': ');
  return notice(tone, linked(capital(text)), remedyOf(problem));
}

// notes are for away from the form, so each leads to its field.
export const notes = (problems, tone) =>
  (problems ?? []).map(problem => notice(tone, about(problem), remedyOf(problem)));

function about({ field, message }) {
  if (!field) return sentence(message);
  return [subjectOf(field), verb.test(message) ? ' ' : ': ', linked(reword(message))];
}

function subjectOf(field) {
  if (isField(field)) return fieldLink(field);
  const [, check] = field.match(/^checks[.[](.*?)\]?$/) ?? [];
  if (check) return h('strong', {}, `The check “${check}”`);
  return field.startsWith('upgrade.') ? h('a', { href: '#/versions' }, 'Upgrade path') : h('code', {}, field);
}

export const failure = error =>
  error.problems ? notes(error.problems, 'bad') : notice('bad', sentence(error.message ?? error.error));
