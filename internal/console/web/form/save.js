// Saves a form. If the config has changed since it was loaded, it merges the two, and asks only where they clash.
import { call, get } from '../api.js';
import { ask } from '../dialog.js';
import { h, newID } from '../dom.js';
import { notice } from '../notes.js';
import { fieldLink, titleOf, useTitlesOf } from '../titles.js';
import { changesOutside, merge, same } from './merge.js';

export const loadDraft = () => get('/config?tracked=true');

const put = (version, config) => call('PUT', '/config?tracked=true', { version, config });

/**
 * saver returns a function that saves settings which were edited from the draft.
 * That resolves to the present draft, with the Application and any news after a merge; or to nothing if the user backs out.
 */
export function saver(draft) {
  // A save that got no answer may have arrived. Sending it again tells, and makes the next save no conflict with it.
  let unanswered;
  let { version } = draft;
  async function saveAsItIs(config, isEdited) {
    if (unanswered) ({ version } = await put(version, unanswered));
    unanswered = null;
    if (!isEdited && version === draft.version && (draft.saved || draft.revision)) {
      const present = await loadDraft();
      return present.version === version && present;
    }
    return put(version, config).catch(error => {
      if (!error.status || error.status >= 500) unanswered = config;
      throw error;
    });
  }
  return async (config, isEdited) => {
    const saved = await saveAsItIs(config, isEdited).catch(unlessStale);
    return saved ? { draft: saved } : saveMerged(draft, config);
  };
}

function unlessStale(error) {
  if (!error.stale) throw error;
}

async function saveMerged(loaded, mine) {
  for (;;) {
    const [application, present] = await Promise.all([get('/application'), loadDraft()]);
    const sides = { base: loaded.tracked, mine, theirs: present.tracked };
    let merged = merge(application.fields, sides);
    if (merged.clashes.length) {
      const yielded = await askAboutClashes(merged.clashes);
      if (!yielded) return undefined;
      merged = merge(application.fields, sides, yielded);
    }
    const dropped = changesOutside(application.fields, sides).map(titleOf);
    const isNew = !same(merged.config, present.tracked);
    const draft = isNew ? await put(present.version, merged.config).catch(unlessStale) : present;
    if (draft) {
      useTitlesOf(application);
      return { draft, application, news: newsOf(loaded, present, merged.taken, dropped) };
    }
  }
}

// newsOf tells what has changed under the user's hands. It does not say who did it, as that may be the user in another tab.
function newsOf(loaded, present, taken, dropped) {
  if (!taken.length && !dropped.length) return undefined;
  let cause = 'The draft was saved again';
  if (present.revision !== loaded.revision) cause = `Revision ${present.revision} was deployed`;
  else if (loaded.saved && !present.saved) cause = 'The draft was discarded';
  return notice(
    'warn',
    `${cause} after you loaded this form. `,
    taken.length > 0 && ['That has changed: ', taken.map((path, i) => [i > 0 && ', ', fieldLink(path)]), '. '],
    dropped.length > 0 && `This version has no place for your changes to: ${dropped.join(', ')}.`,
  );
}

// askAboutClashes resolves to the numbers of the clashes in which the saved change wins, or to nothing.
function askAboutClashes(clashes) {
  const yielded = new Set();
  const choices = clashes.map(({ path, aspect, mine, theirs }, i) => {
    const name = newID();
    const option = (text, checked, oninput) =>
      h('label', { class: 'option' }, h('input', { type: 'radio', name, checked, oninput }), text);
    return h(
      'fieldset',
      { class: 'field' },
      h('legend', {}, titleOf(path), aspect && ` (${aspect})`),
      option(`Keep mine: ${mine}`, true, () => yielded.delete(i)),
      option(`Take the saved one: ${theirs}`, false, () => yielded.add(i)),
    );
  });
  return new Promise(resolve =>
    ask({
      title: 'These were also changed elsewhere',
      verb: 'Save the merged config',
      body: [h('p', {}, 'The config has changed since you loaded it. All other changes are merged.'), choices],
      act: () => resolve(yielded),
      closed: () => resolve(),
    }),
  );
}
