// What the parts of a credential are called. The one value of a secret without parts is named "".
import { capital } from '../dom.js';

const titles = new Map([
  ['', 'Value'],
  ['cert', 'Certificate'],
  ['key', 'Private key'],
  ['ca', 'CA certificate'],
  ['dockerconfigjson', 'Docker config'],
]);

export function partTitle(field, part) {
  if (titles.has(part) && (field.type !== 'secret' || part === '')) return titles.get(part);
  return capital(
    part
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .replace(/\bid\b/, 'ID'),
  );
}

// A registry login has two forms, of which a source gives one.
export const registryForms = [
  ['login', 'Server, username and password'],
  ['file', 'A Docker config (JSON)'],
];

export function partsOf(field, registryForm) {
  if (field.type === 'registry')
    return field.parts.filter(part => (part === 'dockerconfigjson') === (registryForm === 'file'));
  return field.parts ?? [''];
}
