// Merges two edits of one config, field by field. An item is followed by the identity of its credentials, or else by its name.
import { own } from './frame.js';
import { uniqueNames } from './items.js';

/**
 * @typedef {{base: *, mine: *, theirs: *}} Sides One setting as it was loaded, as it is in the form, and as it is saved now.
 * @typedef {{path: string, aspect?: string, mine: string, theirs: string}} Clash
 */

/**
 * merge returns the merged config, the paths at which it has taken their change, and the clashes.
 * @param {object[]} fields
 * @param {Sides} sides
 * @param {Set<number>} yielded The clashes, by their order, in which their change wins. Mine wins in the others.
 * @returns {{config: object, taken: string[], clashes: Clash[]}}
 */
export function merge(fields, sides, yielded = new Set()) {
  const log = { taken: [], clashes: [], yielded };
  const config = mergeGroup({ fields }, sides, 'config', log);
  return { config, taken: [...new Set(log.taken)], clashes: log.clashes };
}

// changesOutside returns the paths of my changes to fields that a newer Application lacks.
export function changesOutside(fields, { base, mine }, path = 'config') {
  return Object.keys(mine ?? {}).flatMap(name => {
    const field = fields?.find(f => f.name === name);
    const sides = { base: own(base, name), mine: mine[name] };
    if (field) return field.type ? [] : changesOutside(field.fields, sides, `${path}.${name}`);
    return same(sides.base, sides.mine) ? [] : [`${path}.${name}`];
  });
}

// canonical makes settings comparable: the form sends numbers as text, and null or an empty group for what is not set.
function canonical(value, isSource) {
  if (value == null) return undefined;
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return value.map(item => canonical(item));
  const entries = Object.keys(value)
    .sort()
    .map(key => [key, canonical(value[key], isSource || key === 'generate')])
    .filter(([, setting]) => setting !== undefined);
  return entries.length || isSource ? entries : undefined;
}

export const same = (a, b) => JSON.stringify(canonical(a)) === JSON.stringify(canonical(b));

const each = ({ base, mine, theirs }, part) => ({ base: part(base), mine: part(mine), theirs: part(theirs) });

// choose takes the side that has changed. describe puts a side into words, for a clash.
function choose({ base, mine, theirs }, where, log, describe) {
  if (same(base, theirs) || same(mine, theirs)) return mine;
  if (!same(base, mine)) {
    log.clashes.push({ ...where, mine: describe(mine), theirs: describe(theirs) });
    return log.yielded.has(log.clashes.length - 1) ? theirs : mine;
  }
  log.taken.push(where.path);
  return theirs;
}

function mergeField(field, sides, path, log) {
  if (field.sources) return mergeCredential(sides, path, log);
  if (!field.type) return mergeGroup(field, sides, path, log);
  // A list with no key holds no credential, and is merged as one value.
  if (field.type === 'map' || field.key) return mergeCollection(field, sides, path, log);
  // The form sends false for a required switch that nobody has touched.
  const filled = field.type === 'boolean' && field.required ? each(sides, value => value ?? false) : sides;
  return choose(filled, { path }, log, value => {
    if (value == null) return 'not set';
    return field.widget === 'password' || field.item?.item || field.item?.fields ? 'changed' : JSON.stringify(value);
  });
}

function mergeGroup({ fields = [] }, sides, path, log) {
  const merged = fields.map(member => [
    member.name,
    mergeField(
      member,
      each(sides, group => own(group, member.name)),
      `${path}.${member.name}`,
      log,
    ),
  ]);
  return Object.fromEntries(merged);
}

function mergeCredential(sides, path, log) {
  const usernames = each(sides, setting => setting?.username);
  const username = choose(usernames, { path, aspect: 'username' }, log, name => name ?? 'not set');
  const sources = each(sides, setting => ({ ...setting, username: undefined, keptAs: undefined }));
  // The username has a stamp only while it is secret, so that stamp comes and goes with the merge above.
  const comparable = each(sources, source => ({
    ...source,
    stamps: source.stamps && { ...source.stamps, username: null },
  }));
  let source;
  if (replacesOtherParts(sources)) source = sources.mine;
  else source = choose(usernames.base || usernames.theirs ? comparable : sources, { path }, log, describeSource);
  const keptAs = sides.theirs?.keptAs ?? sides.mine?.keptAs;
  const merged = Object.entries({ ...source, username, keptAs }).filter(([, value]) => value !== undefined);
  return merged.length ? Object.fromEntries(merged) : null;
}

// replacesOtherParts is true where I have replaced some parts of a value, and they have changed none of those.
const replacesOtherParts = ({ base, mine, theirs }) =>
  mine.stored &&
  mine.value &&
  theirs.stored &&
  Object.keys(mine.value).every(part => base.stamps?.[part] === theirs.stamps[part]);

function describeSource(source) {
  if (source.stored || source.value) return 'a new value';
  if (source.secretRef) return `the Secret ${source.secretRef.name}`;
  if (source.generate) return 'a generated value';
  return canonical(source) ? 'another source' : 'not set';
}

// identityOf returns the keptAs of an item's first credential. It is '' for a new item, and undefined if such items have none.
function identityOf(field, setting) {
  if (field.sources) return setting?.keptAs ?? '';
  return field.fields?.map(member => identityOf(member, own(setting, member.name))).find(id => id !== undefined);
}

// itemsOf returns a collection's items by what they are known by on every side.
function itemsOf(field, setting) {
  const items = new Map();
  for (const [position, value] of Object.entries(setting ?? {})) {
    const name = field.key ? String(own(value, field.key) ?? position) : position;
    let id = identityOf(field.item, value) || `named ${name}`;
    while (items.has(id)) id += ' again';
    items.set(id, { name, value });
  }
  return items;
}

// pairNewItems takes an item that both sides have added under one name for the same item.
function pairNewItems({ base, mine, theirs }) {
  const added = [...theirs].filter(([id]) => !base.has(id));
  const twinOf = item => added.find(([, { name }]) => name === item.name)?.[0];
  const entries = [...mine].map(([id, item]) => [
    (id === `named ${item.name}` && !base.has(id) && twinOf(item)) || id,
    item,
  ]);
  return new Map(entries);
}

function mergeCollection(field, sides, path, log) {
  const items = each(sides, setting => itemsOf(field, setting));
  items.mine = pairNewItems(items);
  const merged = orderOf(items, path, log)
    .map(id =>
      mergeItem(
        field,
        each(items, side => side.get(id)),
        path,
        log,
      ),
    )
    .filter(Boolean);
  const isSet = each(sides, setting => setting != null);
  if (!merged.length && !(isSet.mine === isSet.base ? isSet.theirs : isSet.mine)) return undefined;
  if (field.type !== 'map') return merged.map(({ value }) => value);
  const names = uniqueNames(merged.map(({ name }) => name));
  return Object.fromEntries(merged.map(({ value }, i) => [names[i], value]));
}

// orderOf returns every item that either side has, in the order of the side that has moved some.
function orderOf(items, path, log) {
  const ids = each(items, side => [...side.keys()]);
  const isCommon = id => items.base.has(id) && items.mine.has(id) && items.theirs.has(id);
  const orders = each(ids, side => side.filter(isCommon));
  const describe = order => order.map(id => items.mine.get(id).name).join(', ');
  const isMine =
    !same(orders.base, orders.mine) && choose(orders, { path, aspect: 'order' }, log, describe) === orders.mine;
  return [...new Set(isMine ? [...ids.mine, ...ids.theirs] : [...ids.theirs, ...ids.mine])];
}

function mergeItem(field, sides, parent, log) {
  const path = `${parent}[${(sides.mine ?? sides.theirs).name}]`;
  const isMap = field.type === 'map';
  if (!sides.mine || !sides.theirs) {
    // A position is no part of an item.
    const items = each(sides, item => item && { ...item, name: isMap ? item.name : '-' });
    return choose(items, { path }, log, item => (item ? 'changed' : 'removed'));
  }
  const names = each(sides, item => item?.name);
  const values = each(sides, item => item?.value);
  return {
    name: isMap && choose(names, { path, aspect: 'name' }, log, String),
    value: mergeField(field.item, values, path, log) ?? null,
  };
}
