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

// textInput is a control for text. A browser rewrites line breaks, so the given or uploaded text stands until it is typed over.
export function textInput(title, initial, { multiline, uploads, ...attributes }) {
  const control = multiline ? h('textarea', { rows: 4, ...attributes, type: null }) : h('input', attributes);
  control.spellcheck = false;
  let text = (control.value = initial);
  const uploader =
    uploads &&
    upload(title, content => {
      text = control.value = content;
    });
  control.addEventListener('input', () => {
    text = control.value;
    if (uploader) uploader.clear();
  });
  return { control, uploader: uploader?.element, read: () => text };
}
