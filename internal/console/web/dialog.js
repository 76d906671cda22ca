import { button, fill, h, newID } from './dom.js';
import { failure } from './notes.js';

// ask shows a dialog, and runs act if the user agrees. It stays open to show act's error.
export function ask({ title, body, verb, danger, act }) {
  const titleID = newID();
  const notes = h('div', { role: 'alert' });
  const agree = h('button', { class: danger ? 'danger' : 'primary' }, verb);
  const onsubmit = async event => {
    event.preventDefault();
    agree.disabled = true;
    try {
      await act();
      dialog.close();
    } catch (error) {
      fill(notes, failure(error));
    }
    agree.disabled = false;
  };
  const dialog = h(
    'dialog',
    { 'aria-labelledby': titleID, onclose: () => dialog.remove() },
    h(
      'form',
      { onsubmit },
      h('h2', { id: titleID }, title),
      body,
      notes,
      h(
        'div',
        { class: 'actions' },
        button('Cancel', () => dialog.close()),
        agree,
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
