// Problems, warnings and failures, as they are shown.
import { capital, h } from './dom.js';

const verb = /^(is|has|does|lacks) /;
const prefixes = { bad: 'Error: ', warn: 'Warning: ' };

export const notice = (tone, ...children) =>
  h('div', { class: `note ${tone}` }, h('span', { class: 'unseen' }, prefixes[tone]), children);

// What a required field takes is told in the words of a file, and the form shows it better.
const remedyOf = ({ message, remedy }) => remedy && message !== 'is required' && h('small', {}, remedy);

// note is for beside a field. Its subject is the setting within the field that it is about, if any.
export function note(problem, tone, subject) {
  const text = verb.test(problem.message)
    ? `${subject || 'This'} ${problem.message}`
    : [subject, problem.message].filter(Boolean).join(': ');
  return notice(tone, capital(text), remedyOf(problem));
}

// notes are for away from the form, so each leads to its field.
export function notes(problems, tone) {
  return (problems ?? []).map(({ field, message, remedy }) =>
    notice(
      tone,
      field &&
        (field.startsWith('config.')
          ? h('a', { href: `#/config?field=${encodeURIComponent(field)}` }, field)
          : h('code', {}, field)),
      field ? `${verb.test(message) ? '' : ':'} ${message}` : capital(message),
      remedyOf({ message, remedy }),
    ),
  );
}

export const failure = error =>
  error.problems ? notes(error.problems, 'bad') : notice('bad', capital(error.message ?? error.error));
