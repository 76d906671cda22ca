// Widgets for groups, lists and maps, and the choice of a widget for each field.
import { button, h, labelled } from '../dom.js';
import { credential } from './credential.js';
import { changed, frame, own } from './frame.js';
import { plain } from './plain.js';

// The context has what credentials need: referents(), and externalize(path).
export function widget(field, value, context) {
  if (field.hidden) return { read: () => value, visit() {} };
  if (field.sources) return credential(field, value, context);
  if (!field.type) return group(field, value, context);
  return field.item ? collection(field, value, context) : plain(field, value ?? undefined);
}

// members is a widget for several fields, with no frame of its own.
export function members(fields, values, context) {
  const widgets = fields.map(field => ({ field, ...widget(field, own(values, field.name), context) }));
  return {
    widgets,
    read: () =>
      Object.fromEntries(widgets.map(w => [w.field.name, w.read()]).filter(([, value]) => value !== undefined)),
    visit: (path, visitor) => widgets.forEach(w => w.visit(`${path}.${w.field.name}`, visitor)),
  };
}

function group(field, values, context) {
  const inner = members(field.fields ?? [], values, context);
  const framed = frame(field, { kind: 'group', content: inner.widgets.map(w => w.element) });
  return {
    element: framed.element,
    read: inner.read,
    visit(path, visitor) {
      visitor(path, framed);
      inner.visit(path, visitor);
    },
  };
}

function collection(field, value, context) {
  const isMap = field.type === 'map';
  const list = h('div', { class: 'items' });
  const items = [];
  const add = (key, setting) =>
    items.push(item(field, key, setting, context, { list, items, focusAdd: () => adder.focus() }));
  const adder = button(
    'Add an item',
    () => {
      add('');
      list.lastChild.querySelector('input, select, textarea')?.focus();
      changed(list);
    },
    { 'aria-label': `Add an item to ${field.title}` },
  );
  Object.entries(value ?? {}).forEach(([key, setting]) => add(key, setting));
  const fallback = h('small', { class: 'muted' });
  const framed = frame(field, { kind: 'group', content: [list, h('div', { class: 'control' }, adder, fallback)] });
  framed.showDefault = settings => {
    fallback.textContent = settings ? `Default: ${JSON.stringify(settings)}` : '';
  };
  const read = () => (isMap ? Object.fromEntries(items.map(i => [i.key(), i.read()])) : items.map(i => i.read()));
  return {
    element: framed.element,
    read: () => (items.length || value ? read() : undefined),
    visit(path, visitor) {
      visitor(path, framed);
      const names = isMap ? items.map(i => i.key()) : itemNames(field, items);
      items.forEach((one, i) => one.visit(`${path}[${names[i]}]`, visitor));
      if (isMap) items.forEach((one, i) => one.markRepeated(names.indexOf(names[i]) < i));
    },
  };
}

// itemNames names each item as the server does: by its key, or else by its index.
function itemNames(field, items) {
  const keys = items.map(one => (field.key ? String(one.read()[field.key] ?? '') : ''));
  return keys.map((key, i) => (key !== '' && keys.indexOf(key) === i ? key : i));
}

const isPlain = field => field.type && !field.item && !field.sources;

function item(field, key, setting, context, { list, items, focusAdd }) {
  const isMap = field.type === 'map';
  const inner = widget({ ...field.item, title: field.item.title || (isMap ? 'Value' : 'Item') }, setting, context);
  const name = h('input', { value: key, required: true });
  const act = change => () => {
    change(items.indexOf(self));
    changed(list);
  };
  const up = button(
    'Move up',
    act(i => {
      items.splice(i - 1, 0, ...items.splice(i, 1));
      element.after(element.previousSibling);
      if (i === 1) remove.focus(); // The first item has no such button.
    }),
    { class: 'quiet up' },
  );
  const remove = button(
    'Remove',
    act(i => {
      items.splice(i, 1);
      element.remove();
      focusAdd();
    }),
    { class: 'quiet', 'aria-label': `Remove this item from ${field.title}` },
  );
  const element = h(
    'div',
    { class: isPlain(field.item) ? 'item row' : 'item' },
    isMap && labelled('Name', name),
    inner.element,
    h('div', { class: 'actions' }, remove, !isMap && up),
  );
  const self = {
    visit: inner.visit,
    read: () => inner.read() ?? null,
    key: () => name.value,
    // JSON would keep only one of the two, so the server cannot tell.
    markRepeated: repeated => name.setCustomValidity(repeated ? 'An earlier item has this name.' : ''),
  };
  list.append(element);
  return self;
}
