import { get, post } from '../api.js';
import { changeList, lossNotice } from '../changes.js';
import { askToDiscard } from '../discard.js';
import { badge, busy, button, card, count, fill, h, heading, help } from '../dom.js';
import { failure, notes, notice } from '../notes.js';
import { follow, start } from '../operation.js';

export async function deploy(root, page) {
  const { signal, query } = page;
  const [progress, review] = [h('div', { class: 'page' }, busy('Loading…')), h('div', { class: 'page' })];
  fill(
    root,
    heading('Review and deploy', 'What the saved config would change, checked against the cluster.'),
    progress,
    review,
  );
  await follow(
    progress,
    signal,
    query.has('started') && { started: query.get('started'), after: Number(query.get('after')) },
  );
  if (signal.aborted) return;
  // How the operation ended stays in sight even if the review fails.
  await showReview(review, page).catch(error =>
    fill(review, failure(error), h('p', {}, button('Try again', page.reload))),
  );
}

export const outdatedFileNotice = () =>
  notice(
    'info',
    'The file that the console was started with is older than what is deployed, so it is not used. ',
    h('a', { href: 'api/v1/config/download', download: 'install.yaml' }, 'Download what is deployed'),
    ' to replace it.',
  );

async function showReview(root, page, news) {
  const { reload } = page;
  fill(root, card('', busy('Checking against the cluster…')));
  const [preflight, diff, draft, application] = await Promise.all([
    post('/preflight'),
    post('/diff'),
    get('/config'),
    get('/application'),
  ]);
  const alerts = h('div', { role: 'alert' }, news);
  async function begin() {
    fill(alerts);
    try {
      // The version is that of the diff which is shown, so nothing unseen is deployed.
      await start('/deploy', { version: diff.version });
    } catch (error) {
      fill(alerts, failure(error));
      const changedNotice = notice(
        'warn',
        'The config changed after that review, so nothing was deployed. This is the new review.',
      );
      if (error.stale) showReview(root, page, changedNotice).catch(reload);
    }
  }
  const summary = preflight.passed
    ? count(diff.changes.length, 'change')
    : `${count(preflight.problems.length, 'problem')} to fix first`;
  fill(
    root,
    draft.fileIsOutdated && outdatedFileNotice(),
    notes(draft.notices, 'warn'),
    diff.upgrade && upgradeNotice(diff.upgrade, draft),
    diff.upgrade &&
      !application.allowsRollback &&
      notice('warn', `You cannot roll back from version ${application.version}.`),
    (diff.upgrade || !draft.revision) && releaseNotesCard(application),
    preflightCard(preflight),
    (preflight.passed || diff.changes.length > 0) && changesCard(diff, draft),
    h(
      'div',
      { class: 'bar' },
      alerts,
      h('span', {}, summary),
      h(
        'div',
        { class: 'actions' },
        draft.offered && button('Discard…', () => askToDiscard(draft, reload), { class: 'quiet' }),
        button('Check again', reload),
        button('Deploy', begin, { class: 'primary', disabled: !preflight.passed }),
      ),
    ),
  );
}

function upgradeNotice({ from, to, isDowngrade }, { offered }) {
  const origin = offered
    ? 'It is from a bundle that the installation’s key has signed.'
    : 'It is from the file that the console was started with.';
  return notice(
    isDowngrade ? 'warn' : 'info',
    h(
      'strong',
      {},
      isDowngrade ? `This goes back from version ${from} to ${to}.` : `This replaces version ${from} with ${to}.`,
    ),
    ' ',
    origin,
  );
}

export const releaseNotesCard = ({ version, releaseNotes }) =>
  releaseNotes && card(`Release notes of ${version}`, help(releaseNotes));

function preflightCard({ passed, problems, warnings }) {
  return h(
    'section',
    { class: 'card', id: 'preflight' },
    h('h2', {}, 'Preflight ', passed ? badge('passed', 'good') : badge('failed', 'bad')),
    passed && h('p', { class: 'muted' }, 'Secrets, keys, rights and the cluster’s requirements are in order.'),
    notes(problems, 'bad'),
    notes(warnings, 'warn'),
  );
}

const replacesConsole = ({ component, object, action }) =>
  !component && action !== 'created' && /^Deployment\/.*-console(-[0-9a-f]{8})?$/.test(object);

function changesCard({ changes, grants = [] }, draft) {
  const none = draft.saved ? 'The draft changes no object in the cluster.' : 'The cluster has this config already.';
  return card(
    'Changes',
    h('p', { class: 'muted' }, changes.length ? 'The values of Secrets are hidden.' : none),
    changes.some(replacesConsole) &&
      notice(
        'warn',
        'This replaces the console’s pod in the cluster. If that is the console you are using, that comes last, and you then have to log in again.',
      ),
    lossNotice(changes),
    grants.map(({ account, role, field }) => notice('info', `The account ${account} gets ${role}, for ${field}.`)),
    changes.length > 0 && changeList(changes, { isPlan: true }),
  );
}
