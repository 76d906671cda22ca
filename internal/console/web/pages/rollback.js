import { post } from '../api.js';
import { changeList, lossNotice } from '../changes.js';
import { ask } from '../dialog.js';
import { busy, fill, h } from '../dom.js';
import { failure, notes, notice } from '../notes.js';
import { start } from '../operation.js';
import { whyItFailed } from '../revision.js';

const draftWarning = draft =>
  (draft.saved || draft.offered) && notice('warn', 'There is a draft. A new revision sets it aside.');

// The page behind the dialog is loaded again after a conflict, as it shows a history that has moved on.
const reloadOnConflict = reload => error => {
  if (error.status === 409) reload();
  throw error;
};

export function askToRedeploy({ number }, { draft, reload }) {
  ask({
    title: `Redeploy revision ${number}?`,
    verb: 'Redeploy',
    act: () => start('/redeploy', { revision: number }).catch(reloadOnConflict(reload)),
    body: [
      h(
        'p',
        {},
        'This repairs whatever has drifted, and restarts the workloads whose credentials have changed. No credential is overwritten.',
      ),
      draftWarning(draft),
    ],
  });
}

export function askToRollBack(target, { draft, running, reload }) {
  const { number: revision, outcome, version } = target;
  const changes = h('div', { class: 'page' }, busy('Comparing with the cluster…'));
  const comparing = post('/rollback/diff', { revision });
  comparing.then(
    diff => fill(changes, preview(diff)),
    error => fill(changes, failure(error)),
  );
  ask({
    title: `Roll back to revision ${revision}?`,
    verb: 'Roll back',
    danger: true,
    wide: true,
    async act() {
      // The rollback is to do what was shown, so it is refused if another revision has been made since.
      const { latest, problems } = await comparing;
      if (problems) throw new Error('nothing was done, because of the problems above');
      if (running) await post('/operation/cancel', { started: running.started }).catch(unlessEnded);
      await start('/rollback', { revision, latest }).catch(reloadOnConflict(reload));
    },
    body: [
      h(
        'p',
        {},
        `This restores version ${version} and its settings. Each of its credentials keeps its present source and value.`,
      ),
      outcome !== 'succeeded' &&
        notice(
          'warn',
          `Revision ${revision} ${outcome === 'failed' ? 'had failed' : 'did not finish'}, so this may fail too.`,
        ),
      whyItFailed({ reason: target.reason }),
      running && notice('warn', `The ${running.kind} by ${running.by} is cancelled first, if it is still running.`),
      draftWarning(draft),
      changes,
    ],
  });
}

function unlessEnded(error) {
  if (error.status !== 409) throw error;
}

const preview = ({ changes, problems, warnings }) => [
  notes(problems, 'bad'),
  notes(warnings, 'warn'),
  lossNotice(changes),
  changes.length > 0 && changeList(changes, { isPlan: true }),
  !changes.length && !problems && h('p', { class: 'muted' }, 'No object in the cluster would change.'),
];
