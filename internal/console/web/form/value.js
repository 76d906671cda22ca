// The panel for an inline value. The server never sends one, so one that is stored is kept unless it is replaced.
import { button, fill, h, labelled, select } from '../dom.js';
import { changed } from './frame.js';
import { partTitle, partsOf, registryForms } from './parts.js';
import { textInput } from './upload.js';

export function valuePanel(field, setting, { externalize }) {
  const isStored = Boolean(setting?.stored);
  const element = h('div');
  const form = field.type === 'registry' && select(registryForms, 'login', { oninput: () => enter('select') });
  let inputs = [];
  const focus = selector => element.querySelector(selector)?.focus();
  function enter(toFocus) {
    inputs = partsOf(field, form?.value)
      .filter(part => field.type !== 'basicAuth' || part !== 'username')
      .map(part => partInput(field, part, isStored));
    fill(
      element,
      form && labelled('Form', form),
      isStored &&
        inputs.length > 1 &&
        h('p', { class: 'muted' }, 'A part that you leave empty keeps its stored value.'),
      inputs.map(input => input.element),
      isStored && field.immutable && h('p', { class: 'note warn' }, 'The application may not work with another value.'),
      isStored &&
        h(
          'p',
          {},
          button('Keep the stored value', () => {
            keep();
            focus('button');
            changed(element);
          }),
        ),
    );
    if (toFocus) focus(toFocus);
  }
  function keep() {
    inputs = [];
    fill(
      element,
      h(
        'div',
        { class: 'stored' },
        h('span', {}, h('strong', {}, 'A value is stored. '), 'It is never shown.'),
        h(
          'span',
          { class: 'actions' },
          button('Replace', () => enter('input, textarea')),
          field.sources.includes('secretRef') && button('Move to a Secret…', externalize),
        ),
      ),
    );
  }
  if (isStored) keep();
  else enter();
  return {
    element,
    read() {
      const given = inputs.map(input => [input.part, input.read()]).filter(([, text]) => text !== '');
      const kept = isStored && { stored: true, stamps: setting.stamps };
      if (given.length) return field.parts ? { ...kept, value: Object.fromEntries(given) } : { value: given[0][1] };
      if (kept) return kept;
      // An empty value is an error, where no setting at all would bring in the default unasked.
      return field.defaultSource ? { value: null } : null;
    },
  };
}

// The read of a part returns null if the part is to be removed.
function partInput(field, part, isStored) {
  const title = partTitle(field, part);
  const isOpen = field.type === 'registry' && ['server', 'username'].includes(part);
  const multiline = field.type === 'tls' || part === 'dockerconfigjson' || ['textarea', 'file'].includes(field.widget);
  const input = textInput(`${field.title}: ${title}`, '', {
    multiline,
    uploads: !isOpen,
    type: isOpen ? 'text' : 'password',
    autocomplete: isOpen || multiline ? 'off' : 'new-password',
  });
  const optional = field.type === 'tls' && part === 'ca';
  const removal = optional && isStored && h('input', { type: 'checkbox' });
  return {
    part,
    read: () => input.read() || (removal?.checked ? null : ''),
    element: [
      labelled(optional ? `${title} (optional)` : title, input.control, input.uploader),
      removal && h('label', { class: 'option' }, removal, 'Remove any stored CA certificate'),
    ],
  };
}
