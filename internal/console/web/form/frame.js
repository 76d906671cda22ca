// Every widget has an element, read(), which returns its setting or undefined, and
// visit(path, visitor), which passes the frame of each field within it, by the path that the server gives it.
import { fill, h, help, newID } from '../dom.js';
import { note } from '../notes.js';

// frame surrounds one control with a label, or else any content with a legend, and adds the help and the notes.
export function frame(field, { control, content, kind = '' }) {
  const notes = h('div', { class: 'notes', id: newID(), 'aria-live': 'polite' });
  const about = help(field.help);
  const title = [field.title, field.required && h('span', { class: 'required' }, ' required')];
  const element = control
    ? h(
        'div',
        { class: `field ${kind}` },
        h('label', { for: (control.id ||= newID()) }, title),
        about,
        content ?? control,
        notes,
      )
    : h('fieldset', { class: `field ${kind}` }, h('legend', {}, title), about, content, notes);
  (control ?? element).setAttribute('aria-describedby', [about?.id, notes.id].join(' ').trim());
  let shown = '[]';
  const self = {
    element,
    field,
    touched: false,
    showDefault() {},
    // showNotes takes [problem, tone, subject] for each. A screen reader hears them only when they change.
    showNotes(list) {
      if (shown === (shown = JSON.stringify(list))) return;
      fill(
        notes,
        list.map(([problem, tone, subject]) => note(problem, tone, labelOf(element, subject))),
      );
      // A box of one line may have been replaced by a larger one.
      (control && element.querySelector(`#${control.id}`))?.setAttribute(
        'aria-invalid',
        list.some(([, tone]) => tone === 'bad'),
      );
    },
  };
  element.addEventListener('input', event => {
    self.touched ||= event.target.type !== 'radio';
  });
  return self;
}

// labelOf calls a setting of a credential's source what its control is called.
function labelOf(element, setting) {
  const control = [...element.querySelectorAll('[data-setting]')].find(({ dataset }) => dataset.setting === setting);
  return control?.closest('.labelled').querySelector('label').textContent ?? setting;
}

export const leaf = (framed, read) => ({
  element: framed.element,
  read,
  visit: (path, visitor) => visitor(path, framed),
});

// changed tells the form of an edit that was not typed.
export const changed = element => element.dispatchEvent(new Event('input', { bubbles: true }));

// own is for settings, whose keys may be named like what every object inherits.
export const own = (object, key) => (object != null && Object.hasOwn(object, key) ? object[key] : undefined);
