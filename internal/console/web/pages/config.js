import { call, get, post } from '../api.js';
import { ask } from '../dialog.js';
import { button, count, fill, h, heading, labelled, time } from '../dom.js';
import { askToDiscard } from '../discard.js';
import { feedback, nearest } from '../form/feedback.js';
import { members } from '../form/fields.js';
import { failure, notes, notice } from '../notes.js';

export async function config(root, page) {
  const [draft, referents] = await Promise.all([get('/config'), get('/secrets')]);
  await edit(root, page, draft, referents);
  focusField(root, page.query.get('field'));
}

// edit draws the form anew for each saved draft, so that no value which was typed stays in the page.
async function edit(root, page, draft, referents) {
  const [alerts, checkAlerts, strays, state] = [
    h('div', { role: 'alert' }),
    h('div', { role: 'alert' }),
    h('div'),
    h('span', { role: 'status' }),
  ];
  const failed = error =>
    fill(alerts, failure(error), error.status === 409 && h('p', {}, button('Load the present config', page.reload)));
  const form = members(page.application.fields, draft.config, {
    referents: () => referents,
    refreshReferents: () =>
      get('/secrets').then(listed => {
        referents = listed;
      }, failed),
    externalize: field => askToExternalize(field, page.application, save, show),
  });
  let clean = JSON.stringify(form.read());
  const isUnsaved = () => JSON.stringify(form.read()) !== clean;
  async function save() {
    const settings = form.read();
    if (isUnsaved() || (!draft.saved && !draft.revision))
      draft = await call('PUT', '/config', { version: draft.version, config: settings });
    clean = JSON.stringify(settings);
    return draft;
  }
  const show = async saved => edit(root, page, saved, await get('/secrets').catch(() => referents));
  const checker = feedback(form, draft.version, {
    failed: error => fill(checkAlerts, failure(error)),
    summarise(problems, stray) {
      fill(checkAlerts);
      fill(strays, notes(stray.bad, 'bad'), notes(stray.warn, 'warn'));
      fill(
        state,
        describe(draft, isUnsaved()),
        problems > 0 && [
          ' · ',
          button(`${count(problems, 'thing')} to fix`, () => showFirstProblem(root, checker), { class: 'link' }),
        ],
      );
    },
  });
  checker.strict = Boolean(draft.saved || draft.revision);
  const submit = next => event => {
    event.preventDefault();
    if (!element.reportValidity()) return;
    // What was typed during a save would be lost when the form is drawn anew.
    const focused = document.activeElement;
    element.inert = true;
    checker.cancel();
    save()
      .then(next)
      .catch(error => {
        element.inert = false;
        focused.focus();
        failed(error);
        checker.schedule();
      });
  };
  const element = h(
    'form',
    {
      class: 'config',
      oninput: checker.schedule,
      onsubmit: submit(saved => show(saved).then(() => root.querySelector('[type=submit]').focus())),
    },
    sections(form.widgets),
    h(
      'div',
      { class: 'bar' },
      alerts,
      checkAlerts,
      state,
      h(
        'div',
        { class: 'actions' },
        (draft.saved || draft.offered || draft.notices) &&
          button('Discard…', () => askToDiscard(draft, page.reload), { class: 'quiet' }),
        h('button', { type: 'submit' }, 'Save'),
        button(
          'Save and review',
          submit(() => {
            location.hash = '#/deploy';
          }),
          { class: 'primary' },
        ),
      ),
    ),
  );
  page.guard(isUnsaved);
  // Evaluated before it is shown, so that no field appears only to vanish.
  await checker.run();
  fill(
    root,
    heading('Config', 'Changes are saved as a draft. Nothing reaches the application until you deploy.'),
    notes(draft.notices, 'warn'),
    strays,
    element,
  );
}

function describe(draft, isUnsaved) {
  if (isUnsaved) return 'Unsaved changes';
  if (draft.saved) return ['Draft saved ', time(draft.saved)];
  if (draft.offered) return 'For the uploaded version, which is not deployed yet';
  return draft.revision ? `As in revision ${draft.revision}` : 'Not deployed yet';
}

// sections gives each group a card, and each run of other fields one between them.
function sections(widgets) {
  const cards = [];
  let run = null;
  for (const { element } of widgets.filter(w => w.element)) {
    const isGroup = element.classList.contains('group');
    if (isGroup || !run) cards.push((run = h('section', { class: 'card' })));
    run.append(element);
    if (isGroup) run = null;
  }
  return cards.length ? cards : notice('info', 'This application has no settings.');
}

function focusField(root, field) {
  const elements = new Map([...root.querySelectorAll('[data-path]')].map(element => [element.dataset.path, element]));
  focusWithin(elements.get(nearest(field ?? '', elements)));
}

async function showFirstProblem(root, checker) {
  checker.strict = true;
  await checker.run();
  const first = root.querySelector('.note.bad');
  focusWithin(first?.closest('.field') ?? first);
}

function focusWithin(element) {
  element?.scrollIntoView({ block: 'center' });
  (element?.querySelector('input:checked') ?? element?.querySelector('input, select, textarea, button'))?.focus({
    preventScroll: true,
  });
}

function askToExternalize(field, { installation }, save, show) {
  const words =
    field
      .slice('config.'.length)
      .replace(/([a-z0-9])([A-Z])/g, '$1-$2')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = h('input', { value: [installation.name, ...words].join('-'), required: true, spellcheck: 'false' });
  ask({
    title: 'Move to a Secret of your own',
    verb: 'Create the Secret',
    body: [
      h(
        'p',
        {},
        'The value goes into a new Secret, and the draft refers to it. From then on it is yours to rotate: Lanyard never changes or deletes it.',
      ),
      labelled('Name of the Secret', name),
    ],
    async act() {
      await show(await post('/config/externalize', { version: (await save()).version, field, secret: name.value }));
    },
  });
}
