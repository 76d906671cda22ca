// The shell and the router. A page is a function that fills its root, and stops its work on the signal.
import { call, get, resume } from './api.js';
import { busy, button, fill, h } from './dom.js';
import { failure } from './notes.js';
import { config } from './pages/config.js';
import { credentials } from './pages/credentials.js';
import { dashboard } from './pages/dashboard.js';
import { deploy } from './pages/deploy.js';
import { versions } from './pages/versions.js';
import { useTitlesOf } from './titles.js';

const pages = new Map(Object.entries({ dashboard, config, deploy, versions, credentials }));
const byID = id => document.getElementById(id);
const main = document.querySelector('main');
let current = { controller: new AbortController(), isUnsaved: () => false };

async function show() {
  const [wanted, query] = location.hash.slice(2).split('?');
  const name = pages.has(wanted) ? wanted : 'dashboard';
  const root = h('div', { class: 'page' }, busy('Loading…'));
  current.controller.abort();
  const page = (current = { hash: location.hash, controller: new AbortController(), isUnsaved: () => false });
  fill(main, root).focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    // An apply or a rollback may have changed the Application.
    const application = await get('/application');
    if (page !== current) return;
    useTitlesOf(application);
    brand(application, name);
    await pages.get(name)(root, {
      application,
      query: new URLSearchParams(query),
      signal: page.controller.signal,
      reload: show,
      guard: isUnsaved => {
        page.isUnsaved = isUnsaved;
      },
    });
  } catch (error) {
    fill(root, h('div', { role: 'alert' }, failure(error)), h('p', {}, button('Try again', show)));
  }
  byID('shell').hidden = false;
}

function brand({ title, version, installation, hasIcon }, name) {
  fill(byID('title'), title);
  const initial = [...title][0].toUpperCase();
  const src = `api/v1/application/icon?${new URLSearchParams({ version })}`;
  fill(
    byID('monogram'),
    hasIcon ? h('img', { src, alt: '', onerror: () => fill(byID('monogram'), initial) }) : initial,
  );
  fill(byID('target'), `${installation.namespace} / ${installation.name}`);
  for (const link of document.querySelectorAll('nav[aria-label=Pages] a')) {
    link.ariaCurrent = link.hash === `#/${name}` ? 'page' : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · ${title}`;
  }
  byID('shell').hidden = false;
}

addEventListener('hashchange', () => {
  for (const dialog of document.querySelectorAll('dialog[open]:not(#login)')) dialog.close();
  // A link to a field of the form that is open must not cost what has been typed there.
  if (current.isUnsaved() && location.hash.startsWith('#/config?')) current.hash = location.hash;
  else if (!current.isUnsaved() || confirm('Leave without saving your changes?')) show();
  else history.replaceState(null, '', current.hash);
});
addEventListener('beforeunload', event => current.isUnsaved() && event.preventDefault());
byID('skip').onclick = () => main.focus();
byID('logout').onclick = () => call('DELETE', '/session').finally(() => location.reload());

// If this fails, so does the page's first request, and that shows why.
resume()
  .catch(() => {})
  .then(show);
