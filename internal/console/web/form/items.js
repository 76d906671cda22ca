// What the form and the merge both need to know of the items of a list or a map.

// uniqueNames numbers each name that an earlier item has, since JSON would keep only one of the two.
export function uniqueNames(names) {
  const taken = new Set(names);
  return names.map((name, i) => {
    if (names.indexOf(name) === i) return name;
    let n = 2;
    while (taken.has(`${name}-${n}`)) n++;
    taken.add(`${name}-${n}`);
    return `${name}-${n}`;
  });
}

// untouched is the setting of a field of a new item that has no controls. Its credentials must still say that they are new.
export function untouched(field) {
  if (field.sources) return { keptAs: '' };
  if (field.type) return undefined;
  return Object.fromEntries((field.fields ?? []).map(member => [member.name, untouched(member)]));
}
