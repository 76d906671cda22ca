import { busy, button, fill, h, newID } from './dom.js';
import { failure } from './notes.js';

// ask shows a dialog, and runs act if the user agrees. It stays open to show act's error.
export function ask({ title, body, verb, refusal = 'Cancel', danger, wide, act, closed }) {
  const titleID = newID();
  const notes = h('div', { role: 'alert' });
  const agree = h('button', { class: danger ? 'danger' : 'primary' }, verb);
  const onsubmit = async event => {
    event.preventDefault();
    agree.disabled = true;
    fill(notes, busy('Working…'));
    try {
      await act();
      dialog.close();
    } catch (error) {
      fill(notes, failure(error));
    }
    agree.disabled = false;
  };
  const onclose = () => {
    dialog.remove();
    closed?.();
  };
  const dialog = h(
    'dialog',
    { class: wide && 'wide', 'aria-labelledby': titleID, onclose },
    h(
      'form',
      { onsubmit },
      h('h2', { id: titleID }, title),
      body,
      notes,
      h(
        'div',
        { class: 'actions' },
        button(refusal, () => dialog.close()),
        agree,
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
