// What the form calls a field, for the pages that name one.
import { h } from './dom.js';

let application = { fields: [] };

// useTitlesOf is called for each page, as a deploy may bring other fields.
export function useTitlesOf(described) {
  application = described;
}

// titleOf calls config.sso[corp].clientSecret what the form does. A field that the form's version lacks keeps its name.
export function titleOf(path) {
  const titles = [];
  let field = application;
  for (const [, name, item] of path.slice('config'.length).matchAll(/\.([^.[]+)|\[(.*?)\](?=[.[]|$)/g)) {
    // What follows a credential is the kind of its source and a setting of that, which the form shows in place.
    if (field?.sources) break;
    field = name ? field?.fields?.find(f => f.name === name) : field?.item;
    titles.push(name ? (field?.title ?? name) : item);
  }
  return titles.join(' › ');
}

export const isField = path => path?.startsWith('config.');

export const fieldLink = path => h('a', { href: `#/config?field=${encodeURIComponent(path)}` }, titleOf(path));
