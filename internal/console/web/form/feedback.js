// Asks the server what it makes of the form, and shows that beside the fields. The browser judges nothing itself.
import { post } from '../api.js';

const typingPause = 120;
const fitPause = 350;

// feedback calls summarise with the number of problems and those that belong to no field, and failed with an error.
export function feedback(form, version, { summarise, failed }) {
  let latest = 0;
  let timer;
  let evaluation = { inactive: [], defaults: {} };
  let fit = {};
  const self = {
    // Until the first save, an empty field is not yet a mistake.
    strict: false,
    cancel,
    schedule() {
      const turn = cancel();
      timer = setTimeout(async () => {
        await evaluate(turn);
        // The second answer needs the cluster, so it waits for a longer pause.
        if (turn === latest) timer = setTimeout(checkFit, fitPause, turn);
      }, typingPause);
    },
    async run() {
      const turn = cancel();
      await evaluate(turn);
      await checkFit(turn);
    },
  };
  const evaluate = turn =>
    ask('/config/evaluate', turn, reply => {
      evaluation = reply;
    });
  const checkFit = turn =>
    ask('/config/fit', turn, reply => {
      fit = reply;
    });
  function cancel() {
    clearTimeout(timer);
    return ++latest;
  }
  async function ask(path, turn, keep) {
    try {
      const reply = await post(path, { version, config: form.read() });
      if (turn !== latest) return;
      keep(reply);
      summarise(...show(form, evaluation, fit, self.strict));
    } catch (error) {
      if (turn === latest) failed(error);
    }
  }
  return self;
}

function show(form, evaluation, fit, strict) {
  const frames = new Map();
  const inactive = new Set(evaluation.inactive);
  form.visit('config', (path, framed) => {
    framed.element.dataset.path = path;
    framed.element.hidden = inactive.has(path);
    framed.showDefault(evaluation.defaults[path]);
    if (!framed.element.closest('[hidden]')) frames.set(path, { framed, notes: [] });
  });
  const problems = [evaluation, fit].flatMap(reply => reply.problems ?? []);
  // A field that is switched off is out of sight, and so is the warning that it is not used.
  const warnings = [evaluation, fit].flatMap(reply => reply.warnings ?? []).filter(({ field }) => !inactive.has(field));
  const stray = { bad: [], warn: [] };
  for (const [list, tone] of [
    [problems, 'bad'],
    [warnings, 'warn'],
  ]) {
    for (const problem of list) {
      const path = nearest(problem.field, frames);
      const found = frames.get(path);
      if (!found) stray[tone].push(problem);
      else if (strict || found.framed.touched || problem.message !== 'is required')
        found.notes.push([problem, tone, subjectOf(problem.field, path)]);
    }
  }
  frames.forEach(({ framed, notes }) => framed.showNotes(notes));
  return [problems.length, stray];
}

// nearest returns the longest of the paths that is the field's, or leads to it.
export function nearest(field = '', paths) {
  for (let path = field; path; path = path.slice(0, Math.max(path.lastIndexOf('.'), path.lastIndexOf('['), 0))) {
    if (paths.has(path)) return path;
  }
}

// subjectOf leaves out the kind of source, which the switch shows.
const subjectOf = (field, path) => field.slice(path.length).split('.').slice(2).join('.');
