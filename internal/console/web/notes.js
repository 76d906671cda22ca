// Problems, warnings and failures, as they are shown.
import { capital, h } from './dom.js';

const prefixes = { bad: 'Error: ', warn: 'Warning: ' };

export const notice = (tone, ...children) => h('div', { class: `note ${tone}` }, h('span', { class: 'unseen' }, prefixes[tone]), children);

// note is for beside a field. Its subject is the rest of the problem's path, if that goes deeper than the field.
export function note(problem, tone, subject) {
  const text = subject ? `${subject}: ${problem.message}` : capital(problem.message.replace(/^(is|has|does|lacks) /, 'This $1 '));
  return notice(tone, text, problem.remedy && h('small', {}, problem.remedy));
}

// notes are for away from the form, so each leads to its field.
export function notes(problems, tone) {
  return (problems ?? []).map(({ field, message, remedy }) => notice(tone,
    field && (field.startsWith('config.') ? h('a', { href: `#/config?field=${encodeURIComponent(field)}` }, field) : h('code', {}, field)),
    field ? `: ${message}` : capital(message), remedy && h('small', {}, remedy)));
}

export const failure = error => error.problems ? notes(error.problems, 'bad') : notice('bad', capital(error.message ?? error.error));
