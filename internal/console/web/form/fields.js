// Widgets for groups, lists and maps, and the choice of a widget for each field.
import { button, h, labelled } from '../dom.js';
import { credential } from './credential.js';
import { changed, frame, own } from './frame.js';
import { uniqueNames, untouched } from './items.js';
import { plain } from './plain.js';

// The context has what credentials need: referents(), externalize(path), and isInItem.
export function widget(field, value, context) {
  if (field.hidden) return { read: () => value ?? (context.isInItem ? untouched(field) : undefined), visit() {} };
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
  // A list that is set and empty is not its default.
  let isSet = value != null;
  const itemContext = { ...context, isInItem: true };
  const add = (key, setting) =>
    items.push(item(field, key, setting, itemContext, { list, items, focusAdd: () => adder.focus() }));
  const adder = button(
    'Add an item',
    () => {
      add('');
      list.lastChild.querySelector('input, select, textarea')?.focus();
      changed(list);
    },
    { 'aria-label': `Add an item to ${field.title}` },
  );
  const clearing = (text, leavesItSet) =>
    button(
      text,
      () => {
        items.length = 0;
        list.replaceChildren();
        isSet = leavesItSet;
        adder.focus();
        changed(list);
      },
      { class: 'quiet', 'aria-label': `${text} for ${field.title}` },
    );
  const useDefault = clearing('Use the default', false);
  const useNone = clearing('Use no items', true);
  Object.entries(value ?? {}).forEach(([key, setting]) => add(key, setting));
  const fallback = h('small', { class: 'muted' });
  const controls = h('div', { class: 'buttons' }, adder, field.hasDefault && [useDefault, useNone], fallback);
  const framed = frame(field, { kind: 'group', content: [list, controls] });
  framed.showDefault = settings => {
    useNone.hidden = isSet || items.length > 0;
    useDefault.hidden = !useNone.hidden;
    fallback.textContent = settings ? `Default: ${JSON.stringify(settings)}` : '';
  };
  const names = () => (isMap ? uniqueNames(items.map(one => one.key())) : itemNames(field, items));
  const read = () =>
    isMap ? Object.fromEntries(names().map((name, i) => [name, items[i].read()])) : items.map(one => one.read());
  return {
    element: framed.element,
    read: () => (items.length || isSet ? read() : undefined),
    visit(path, visitor) {
      visitor(path, framed);
      names().forEach((name, i) => {
        items[i].visit(`${path}[${name}]`, visitor);
        if (isMap) items[i].markRepeated(name !== items[i].key());
      });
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
    // The server gets a name that is made unique, so it cannot tell.
    markRepeated: repeated => name.setCustomValidity(repeated ? 'An earlier item has this name.' : ''),
  };
  list.append(element);
  return self;
}
