// The server words its messages for someone with a file and a shell. These say the same of the form and the pages.
import { h } from './dom.js';
import { fieldLink } from './titles.js';

// Earlier rules come first, so the general ones are at the end.
const rules = [
  [/^is set, but reaches nothing, as its condition is false: [^]*/, 'is switched off, and what was entered is kept'],
  [/^remove it, or change what the condition reads$/, ''],
  [/^it requires .*/, ''],
  [/set secretRef\.key\S* to one of these/, 'choose one of these as the key'],
  [/correct secretRef\.name/, 'choose another Secret'],
  [/^add the key of the Secret .*/, 'choose the key that holds the value'],
  [/^give it one of these sources: .*/, 'choose where it comes from'],
  [/^give a map with .*/, 'choose Replace, and fill in what it lacks'],
  [/; quote one that starts with #/, ''],
  [/^(add it|delete it|set it to a value of type .*)$/, ''],
  [/^give each item its own .*/, 'give each item one of its own'],
  [/make that lasting with secretRef: \{.*\}/, 'to make that lasting, move it to a Secret of your own'],
  [/(use|or) secretRef\b/g, '$1 an existing Secret'],
  [/with secretRef\b/g, 'as an existing Secret'],
  [/, or externalSecret$/, ', or an external source'],
  [/set generate: \{every: never\}/, 'set “Rotate every” to never'],
  [/run `lanyard rollback`/g, 'roll back on the Versions page'],
  [
    /see `lanyard history`, and name a revision|name one that `lanyard history` lists/,
    'choose one on the Versions page',
  ],
  [/`lanyard sync` has not run/, 'no sync has run'],
  [/its onRotate is manual; `lanyard sync --force` restarts it/, 'it is restarted only by a forced sync'],
  [/`lanyard sync --force`/g, 'a forced sync on the Credentials page'],
  [/(runs?) `lanyard sync`/g, '$1 a sync on the Credentials page'],
  [/`lanyard sync`/g, 'a sync on the Credentials page'],
  [/run `lanyard rotate( [\w.[\]-]+)?`( for it)?/g, 'rotate it on the Credentials page'],
  [/`lanyard status` shows its log.*/, 'its log is on the Credentials page'],
  [/`lanyard status`/g, 'the Dashboard'],
  [/apply an Installation that sets the field/, 'enter it again on the Config page'],
  [/apply the Installation again/, 'redeploy on the Versions page'],
  [/apply the Installation that you want instead/, 'make the change on the Config page instead'],
  [/change the Installation and its Application to match it/, 'do not deploy this'],
  [/change an inline value in the Installation/, 'replace an entered value on the Config page'],
  [/sync or apply/, 'sync or deploy'],
  [/\bapply again\b/g, 'deploy again'],
  [/\b(this|the|last) apply\b/g, '$1 deploy'],
  [/(with|add) (--[a-z-]+)/g, '$1 `$2` on the command line'],
];

const pages = new Map([
  ['the Dashboard', 'dashboard'],
  ['the Config page', 'config'],
  ['the Versions page', 'versions'],
  ['the Credentials page', 'credentials'],
]);
const places = new RegExp(`(${[...pages.keys()].join('|')}|\`[^\`]+\`|(?<![\\w./"-])config(?:\\.\\w+|\\[[^\\]]*\\])+)`);

export const reword = (text = '') => rules.reduce((said, [pattern, words]) => said.replace(pattern, words), text);

// linked turns the pages and the fields that a text names into links. All else stays text.
export const linked = text =>
  text.split(places).map((piece, i) => {
    if (i % 2 === 0) return piece;
    if (pages.has(piece)) return h('a', { href: `#/${pages.get(piece)}` }, piece);
    return piece.startsWith('`') ? h('code', {}, piece.slice(1, -1)) : fieldLink(piece);
  });
