import { get, poll, post } from '../api.js';
import { ask } from '../dialog.js';
import { askToDiscard } from '../discard.js';
import { button, count, fill, h, heading, labelled, time } from '../dom.js';
import { feedback, nearest } from '../form/feedback.js';
import { members } from '../form/fields.js';
import { loadDraft, saver } from '../form/save.js';
import { failure, notes, notice } from '../notes.js';

export async function config(root, page) {
  const [draft, referents] = await Promise.all([loadDraft(), get('/secrets')]);
  await edit(root, page, { draft, application: page.application, referents });
  const focusWanted = () => focusField(root, new URLSearchParams(location.hash.split('?')[1]).get('field'));
  addEventListener('hashchange', focusWanted, { signal: page.signal });
  focusWanted();
}

// edit draws the form anew for each saved draft, so that no value which was typed stays in the page.
// It returns the function that replaces this form with that of another draft.
async function edit(root, page, { draft, application, referents, news }) {
  const [alerts, checkAlerts] = [1, 2].map(() => h('div', { role: 'alert' }));
  const [strays, state, toFix] = [h('div'), h('span'), h('span')];
  const replaced = new AbortController();
  const form = members(application.fields, draft.tracked, {
    referents: () => referents,
    refreshReferents: () =>
      get('/secrets').then(
        listed => {
          referents = listed;
        },
        error => fill(checkAlerts, failure(error)),
      ),
    externalize: field => isValid() && askToExternalize(field, application, save, show),
  });
  const clean = JSON.stringify(form.read());
  const isUnsaved = () => JSON.stringify(form.read()) !== clean;
  let isStale = false;
  const showState = () => fill(state, describe(draft, isUnsaved(), isStale));
  const saveSettings = saver(draft);
  const save = () => saveSettings(form.read(), isUnsaved());
  async function show(saved) {
    replaced.abort();
    checker.cancel();
    return edit(root, page, { application, ...saved, referents: await get('/secrets').catch(() => referents) });
  }
  const checker = feedback(form, draft.version, {
    failed: error => fill(checkAlerts, failure(error)),
    summarise(problems, stray) {
      fill(checkAlerts);
      fill(strays, notes(stray.bad, 'bad'), notes(stray.warn, 'warn'));
      const showFirst = () => showFirstProblem(root, checker);
      fill(toFix, problems > 0 && [' · ', button(`${count(problems, 'thing')} to fix`, showFirst, { class: 'link' })]);
    },
  });
  checker.strict = Boolean(draft.saved || draft.revision);

  // Only what can be seen can be corrected, so an entry that is switched off does not hold up a save.
  function isValid() {
    form.visit('config', () => {});
    const invalid = [...element.querySelectorAll('input:invalid')].find(control => !control.closest('[hidden]'));
    return invalid?.reportValidity() ?? true;
  }
  const submit = next => async event => {
    event.preventDefault();
    if (!isValid()) return;
    // What was typed during a save would be lost when the form is drawn anew.
    const focused = document.activeElement;
    element.inert = true;
    checker.cancel();
    fill(alerts);
    fill(state, 'Saving…');
    const saved = await save().catch(error => void fill(alerts, failure(error)));
    if (page.signal.aborted) return;
    if (saved) return next(saved);
    element.inert = false;
    focused.focus();
    showState();
    checker.schedule();
  };
  const stay = saved => show(saved).then(() => root.querySelector('[type=submit]').focus());
  function review(saved) {
    if (saved.news) return stay(saved);
    page.guard(() => false);
    location.hash = '#/deploy';
  }
  const oninput = () => {
    fill(alerts);
    showState();
    checker.schedule();
  };
  const element = h(
    'form',
    { class: 'config', novalidate: true, oninput, onsubmit: submit(stay) },
    sections(form.widgets),
    h(
      'div',
      { class: 'bar' },
      h('div', { role: 'alert' }, news),
      alerts,
      checkAlerts,
      h('span', { role: 'status' }, state, toFix),
      h(
        'div',
        { class: 'actions' },
        (draft.saved || draft.offered || draft.notices) &&
          button('Discard…', () => askToDiscard(draft, page.reload), { class: 'quiet' }),
        h('button', { type: 'submit' }, 'Save'),
        button('Save and review', submit(review), { class: 'primary' }),
      ),
    ),
  );
  page.guard(isUnsaved);
  showState();
  // Evaluated before it is shown, so that no field appears only to vanish.
  await checker.run();
  fill(
    root,
    heading('Config', 'Changes are saved as a draft. Nothing reaches the application until you deploy.'),
    notes(draft.notices, 'warn'),
    strays,
    element,
  );
  const noteVersion = ({ version }) => {
    if (element.inert) return;
    // The console answers again, so a check that failed is made again.
    if (checkAlerts.hasChildNodes()) checker.schedule();
    if (isStale || version === draft.version) return;
    isStale = true;
    showState();
  };
  // A failure here is not shown: the next keystroke or save meets it too.
  poll('/config', 5000, AbortSignal.any([page.signal, replaced.signal]), noteVersion, () => {});
  return show;
}

function describe(draft, isUnsaved, isStale) {
  if (isStale)
    return `${isUnsaved ? 'Unsaved changes. ' : ''}The config has changed since you loaded it. Save to merge`;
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
  // The form is saved and drawn anew once, however many names are tried.
  let saved;
  let redraw;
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
      if (!saved) {
        saved = await save();
        if (!saved) throw new Error('nothing was saved, so nothing was moved');
        redraw = await show(saved);
      }
      // After a merge the path may be another item's.
      if (saved.application) throw new Error('the config was merged with another change: look at it, and try again');
      await post('/config/externalize', { version: saved.draft.version, field, secret: name.value });
      await redraw({ draft: await loadDraft() });
    },
  });
}
