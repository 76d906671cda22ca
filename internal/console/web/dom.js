// Elements are built from nodes and text, never from markup, so that text stays text.

// h makes an element. An attribute that is false or missing is left out, and one named on… is a listener.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, ...children);
}

// fill replaces an element's children. Lists are flattened, and what is false or empty is left out.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const helpPolicy = window.trustedTypes?.createPolicy('help', { createHTML: html => html });

// help shows HTML that the server has sanitised. Nothing else may be given to it.
export function help(html) {
  if (!html) return null;
  const element = h('div', { class: 'help', id: newID() });
  element.innerHTML = helpPolicy?.createHTML(html) ?? html;
  return element;
}

let lastID = 0;
export const newID = () => `element-${++lastID}`;

export const button = (text, onclick, attributes) => h('button', { type: 'button', onclick, ...attributes }, text);

// A tone is good, warn, bad or info.
export const badge = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);

export const card = (title, ...children) => h('section', { class: 'card' }, title && h('h2', {}, title), children);

export const heading = (title, lead, ...actions) =>
  h(
    'div',
    { class: 'heading' },
    h('div', {}, h('h1', {}, title), h('p', { class: 'muted' }, lead)),
    h('div', { class: 'actions' }, actions),
  );

export const busy = text => h('p', { class: 'busy', role: 'status' }, text);

// withProgress shows that a button's work is under way, and then what the work resolves to.
export async function withProgress(control, result, text, work) {
  control.disabled = true;
  fill(result, busy(text));
  fill(result, await work());
  control.disabled = false;
}

export const empty = text =>
  h(
    'section',
    { class: 'card empty' },
    h('h2', {}, 'Nothing is deployed yet'),
    h('p', { class: 'muted' }, text),
    h('a', { class: 'button primary', href: '#/config' }, 'Start with the config'),
  );

export const time = text =>
  h('time', { datetime: text }, new Date(text).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' }));

// objectName lets Kind/name break at its slash.
export const objectName = (text = '') =>
  h(
    'code',
    {},
    text.split(/(?<=\/)/).map(piece => [piece, h('wbr')]),
  );

export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;

export const capital = text => text.charAt(0).toUpperCase() + text.slice(1);

// labelled puts a label above a control.
export function labelled(text, control, ...beside) {
  control.id ||= newID();
  return h(
    'div',
    { class: 'labelled' },
    h('label', { for: control.id }, text),
    h('div', { class: 'control' }, control, beside),
  );
}

// select takes [value, text] pairs.
export const select = (options, value, attributes) => setOptions(h('select', attributes), options, value);

// setOptions keeps a value that is not among the options, so that showing a form never changes it.
export function setOptions(element, options, value = '') {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, `${value} (not found)`]];
  fill(
    element,
    all.map(([known, text]) => h('option', { value: known }, text)),
  );
  element.value = value;
  return element;
}

// redrawing refills an element only when its data has changed, so that polling disturbs no reader.
export function redrawing(element, draw) {
  let drawn;
  return data => {
    const next = JSON.stringify(data);
    if (next === drawn) return false;
    drawn = next;
    fill(element, draw(data));
    return true;
  };
}
