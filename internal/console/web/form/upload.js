import { button, fill, h } from '../dom.js';
import { changed } from './frame.js';

const largestFile = 1 << 20;

// upload is a button that passes a text file's content to use, exactly as it is.
export function upload(title, use) {
  const status = h('small', { class: 'muted', role: 'status' });
  const input = h('input', {
    type: 'file',
    hidden: true,
    'aria-label': `File for ${title}`,
    onchange: async () => {
      const [file] = input.files;
      if (!file) return;
      fill(status, await load(file, use));
      input.value = '';
      changed(input);
    },
  });
  const element = h(
    'span',
    { class: 'upload' },
    button('Upload…', () => input.click(), { 'aria-label': `Upload a file for ${title}` }),
    input,
    status,
  );
  return { element, clear: () => fill(status) };
}

async function load(file, use) {
  if (file.size > largestFile) return `${file.name} was not loaded: it is over 1 MiB`;
  try {
    use(new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer()));
    return `${file.name} loaded`;
  } catch {
    return `${file.name} was not loaded: it is not UTF-8 text. Put it in a Secret, and use that`;
  }
}

// textInput is a control for text. A browser rewrites line breaks, so text that was given,
// uploaded or pasted stands until it is typed over. A box of one line grows when it is given several.
export function textInput(title, initial, { multiline, uploads, ...attributes }) {
  const newTextarea = () =>
    h('textarea', { rows: 4, ...attributes, type: null, 'data-masked': !multiline && isMasked });
  const isMasked = attributes.type === 'password';
  const self = { control: null, read: () => text };
  let text = initial;
  const uploader = uploads && upload(title, set);

  function set(content) {
    if (hasLines(content) && self.control.tagName === 'INPUT') grow();
    text = content;
    self.control.value = content;
  }
  function grow() {
    const narrow = self.control;
    const hadFocus = narrow.matches(':focus');
    use(newTextarea());
    for (const { name, value } of narrow.attributes) {
      if (name !== 'type') self.control.setAttribute(name, value);
    }
    narrow.replaceWith(self.control);
    if (hadFocus) self.control.focus();
  }
  // insert does the browser's part wherever the browser would change the text.
  function insert(event, inserted = '') {
    const { value, selectionStart, selectionEnd, tagName } = self.control;
    if (tagName === 'INPUT' ? !hasLines(inserted) : !inserted.includes('\r')) return;
    event.preventDefault();
    set(value.slice(0, selectionStart) + inserted + value.slice(selectionEnd));
    changed(self.control.parentElement);
  }
  function use(control) {
    self.control = control;
    control.spellcheck = false;
    control.addEventListener('paste', event => insert(event, event.clipboardData?.getData('text/plain')));
    control.addEventListener('drop', event => insert(event, event.dataTransfer?.getData('text/plain')));
    control.addEventListener('beforeinput', event => insert(event, event.data ?? ''));
    control.addEventListener('input', () => {
      text = control.value;
      if (uploader) uploader.clear();
    });
  }
  use(multiline ? newTextarea() : h('input', attributes));
  self.control.value = initial;
  self.uploader = uploader?.element;
  return self;
}

// The line break at the end of one line comes from copying it, and is no part of it.
const hasLines = text => /[\r\n]/.test(text.replace(/\r?\n$/, ''));
