// The widget of a credential: a switch between its sources, and a panel for the one that is chosen.
import { fill, h, labelled, newID, select } from '../dom.js';
import { frame } from './frame.js';
import { secretPanel } from './secret.js';
import { sourcePanel } from './sources.js';
import { valuePanel } from './value.js';

const modes = [
  ['Enter a value', { value: 'Value' }],
  ['Existing Secret', { secretRef: 'Secret' }],
  [
    'Service account',
    { serviceAccountRef: 'An existing account', workloadIdentity: 'A new account, bound to a cloud identity' },
  ],
  ['Generate', { generate: 'Generated' }],
  [
    'External source',
    {
      externalSecret: 'External Secrets Operator',
      certificate: 'cert-manager',
      storeRef: 'A store of the installation',
    },
  ],
];

const defaults = {
  generate: 'Lanyard generates it once, in the cluster.',
  secretRef: 'It is read from the Secret that the application names.',
};

export function credential(field, setting, context) {
  let path;
  let kind = kindOf(field, setting);
  const username =
    field.type === 'basicAuth' && h('input', { value: setting?.username, autocomplete: 'off', spellcheck: 'false' });
  const panels = new Map();
  const panel = () => {
    if (!panels.has(kind))
      panels.set(kind, newPanel(kind, field, setting, { ...context, externalize: () => context.externalize(path) }));
    return panels.get(kind);
  };
  const [chooser, body] = [h('div'), h('div')];
  const choose = chosen => {
    kind = chosen;
    const rows = [panel().element, usernameRow(username, kind, field)];
    fill(body, kind === 'value' ? rows.reverse() : rows);
  };
  const framed = frame(field, {
    kind: 'credential',
    content: [sourceSwitch(field, kind, chooser, choose), h('div', { class: 'panel' }, chooser, body)],
  });
  choose(kind);
  // null removes a stored value, where leaving the field out would keep it.
  function read() {
    const edited = { ...panel().read() };
    if (username?.value && (kind || field.defaultSource)) edited.username = username.value;
    // This is what makes a value follow its item. It is empty for an item that is new.
    if (context.isInItem) edited.keptAs = setting?.keptAs ?? '';
    return Object.keys(edited).length ? edited : null;
  }
  const initial = JSON.stringify(read());
  return {
    element: framed.element,
    // What is untouched goes back as it came, so that a merge sees no change in it.
    read: () => (setting && JSON.stringify(read()) === initial ? setting : read()),
    visit: (at, visitor) => visitor((path = at), framed),
  };
}

function kindOf(field, setting) {
  const kind = field.sources.find(source => Object.hasOwn(setting ?? {}, source));
  if (kind || !setting) return kind ?? '';
  // A username with no source is a login whose password is yet to be entered.
  const awaitsPassword = setting.username && !field.defaultSource && field.sources.includes('value');
  return setting.stored || awaitsPassword ? 'value' : '';
}

function usernameRow(username, kind, field) {
  if (!username || (!kind && !field.defaultSource)) return null;
  return labelled(kind === 'value' ? 'Username' : 'Fixed username (optional)', username);
}

function newPanel(kind, field, setting, context) {
  if (kind === 'value') return valuePanel(field, setting, context);
  if (kind === 'secretRef') return secretPanel(field, setting?.secretRef, context);
  if (kind) return sourcePanel(kind, field, setting?.[kind], context);
  const text =
    field.defaultSource &&
    (defaults[field.defaultSource] ?? `The application's default applies: ${field.defaultSource}.`);
  return { element: text && h('p', { class: 'muted' }, text), read: () => null };
}

// sourceSwitch fills chooser with a further choice, where a mode has several kinds of source.
function sourceSwitch(field, initial, chooser, choose) {
  const name = newID();
  const offered = modes.map(([title, kinds]) => [
    title,
    Object.entries(kinds).filter(([kind]) => field.sources.includes(kind)),
  ]);
  if (!field.required) offered.unshift([field.defaultSource ? 'Default' : 'Not set', [['', '']]]);
  return h(
    'div',
    { class: 'switch', role: 'radiogroup', 'aria-label': `Source of ${field.title}` },
    offered
      .filter(([, kinds]) => kinds.length)
      .map(([title, kinds]) => {
        const checked = kinds.some(([kind]) => kind === initial);
        const which = select(kinds, checked ? initial : kinds[0][0], { oninput: () => choose(which.value) });
        const showChooser = () => fill(chooser, kinds.length > 1 && labelled('Kind', which));
        if (checked) showChooser();
        const oninput = () => {
          showChooser();
          choose(which.value);
        };
        return h('label', {}, h('input', { type: 'radio', name, checked, oninput }), title);
      }),
  );
}
