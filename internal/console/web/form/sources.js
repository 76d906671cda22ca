// The panels of the sources that are only a few plain settings.
import { h, labelled, select } from '../dom.js';

const leads = {
  serviceAccountRef: 'The pods that need it run as this account, and get no keys.',
  workloadIdentity: 'Lanyard makes an account for the pods that need it. Fill in one cloud.',
  generate: 'Lanyard generates it once, in the cluster. It changes only when you rotate it, or on its schedule.',
  externalSecret: 'External Secrets Operator writes the Secret, and keeps it current.',
  certificate: 'cert-manager issues the certificate, and renews it.',
  storeRef: 'Lanyard keeps a Secret in step with the store.',
};

const either = (unset, ...names) => [['', unset], ...names.map(name => [name, name])];

// Each setting is [path within the source, label, choices or a placeholder].
function settingsOf(kind, field, referents) {
  const privateKey = unset => ['privateKey', 'Private key', either(unset, 'rsa', 'ecdsa', 'ed25519')];
  const properties = field.parts?.map(part => [`properties.${part}`, `Property for ${part}`, 'Optional']);
  return {
    serviceAccountRef: [
      ['name', 'Service account', either('Choose an account…', ...referents.serviceAccounts)],
      ['provider', 'Cloud', either('Any', 'aws', 'gcp', 'azure')],
    ],
    workloadIdentity: [
      ['aws.roleArn', 'AWS role ARN'],
      ['gcp.serviceAccount', 'Google service account'],
      ['azure.clientId', 'Azure client ID'],
      ['azure.tenantId', 'Azure tenant ID', 'Optional'],
    ],
    generate:
      field.type === 'tls'
        ? [['duration', 'Valid for', '8760h'], privateKey('Default')]
        : [
            ['length', 'Length', '32'],
            ['charset', 'Characters', 'alphanumeric'],
            ['every', 'Rotate every', 'e.g. 720h, or never'],
            ...(field.parts ? [] : [privateKey('No: random text')]),
          ],
    externalSecret: [
      ['secretStoreRef.name', 'Secret store'],
      ['secretStoreRef.kind', 'Kind of store', either('SecretStore', 'ClusterSecretStore')],
      ['key', 'Remote key'],
      ['refreshInterval', 'Refresh interval', 'Optional'],
      ...(properties ?? [['property', 'Property', 'Optional']]),
      ['generatorRef.name', 'Generator', 'In place of a store and a key'],
      ['generatorRef.kind', 'Kind of generator', 'e.g. ECRAuthorizationToken'],
    ],
    certificate: [
      ['issuerRef.name', 'Issuer'],
      ['issuerRef.kind', 'Kind of issuer', either('Issuer', 'ClusterIssuer')],
      [
        'ca',
        'The issuer returns its CA',
        [
          ['', 'No'],
          ['true', 'Yes'],
        ],
      ],
    ],
    storeRef: [
      ['store', 'Store'],
      ['name', 'Name in the store'],
      ['key', 'Key', 'Optional'],
    ],
  }[kind];
}

export function sourcePanel(kind, field, initial = {}, { referents }) {
  // Only what is edited changes, so a setting that has no control here is kept.
  const source = structuredClone(initial);
  const controls = settingsOf(kind, field, referents()).map(([path, label, hint]) => {
    const steps = path.split('.');
    const value = String(steps.reduce((within, step) => within?.[step], source) || '');
    const oninput = () => put(source, steps, control.value);
    const control = Array.isArray(hint)
      ? select(hint, value, { oninput })
      : h('input', { value, placeholder: hint, spellcheck: 'false', oninput });
    control.dataset.setting = path;
    return labelled(label, control);
  });
  return {
    element: h('div', {}, h('p', { class: 'muted' }, leads[kind]), h('div', { class: 'pickers' }, controls)),
    read: () => ({ [kind]: source }),
  };
}

// put removes a setting that is empty, and any map that this leaves empty.
function put(within, [step, ...rest], value) {
  within[step] = rest.length ? put(within[step] ?? {}, rest, value) : value;
  if (!Object.keys(within[step]).length) delete within[step];
  return within;
}
