// Widgets for text, numbers, switches and choices. One that is left empty is not set, so its default applies.
import { button, h, select } from '../dom.js';
import { changed, frame, leaf } from './frame.js';
import { textInput } from './upload.js';

export function plain(field, value) {
  if (field.choices) return choice(field, value);
  return field.type === 'boolean' ? checkbox(field, value) : text(field, value);
}

// Numbers go as text too: the server parses them as it does a file's, and rounds none.
function text(field, value) {
  const initial = String(value ?? '');
  const multiline = ['textarea', 'file'].includes(field.widget) || initial.includes('\n');
  const input = textInput(field.title, initial, {
    multiline,
    uploads: multiline,
    type: field.widget === 'password' ? 'password' : 'text',
    autocomplete: 'off',
    'aria-required': field.required && 'true',
    class: field.type !== 'string' && 'short',
    inputmode: { integer: 'numeric', number: 'decimal' }[field.type],
  });
  const framed = frame(field, {
    control: input.control,
    content: h('div', { class: 'control' }, input.control, input.uploader),
  });
  framed.showDefault = fallback => {
    input.control.placeholder = fallback ?? (field.example ? `e.g. ${field.example}` : '');
  };
  return leaf(framed, () => (input.read() === initial ? value : input.read() || undefined));
}

function checkbox(field, value) {
  const control = h('input', {
    type: 'checkbox',
    checked: value === true,
    oninput: () => {
      value = control.checked;
    },
  });
  const reset = button(
    'Use the default',
    () => {
      value = undefined;
      control.focus();
      changed(reset);
    },
    { class: 'quiet reset', 'aria-label': `Use the default for ${field.title}` },
  );
  const framed = frame(field, { control, content: [control, reset], kind: 'checkbox' });
  framed.showDefault = fallback => {
    reset.hidden = !field.hasDefault || value === undefined;
    control.checked = (value ?? fallback) === true;
  };
  // A required switch that nobody has touched shows as off, and must mean that.
  return leaf(framed, () => value ?? (field.required ? false : undefined));
}

function choice(field, value) {
  const control = select([['', ''], ...field.choices.map(c => [c.value, c.title])], String(value ?? ''));
  const framed = frame(field, { control });
  framed.showDefault = fallback => {
    const title = field.choices.find(c => c.value === String(fallback))?.title;
    if (control.value === '')
      control.options[0].text = title ? `${title} (default)` : field.required ? 'Choose…' : 'Not set';
    else control.options[0].text ||= field.required ? 'Choose…' : 'Default';
  };
  return leaf(framed, () => (control.value === String(value ?? '') ? value : control.value || undefined));
}
