# With signed.yaml, every key that an Installation had at the first release.
apiVersion: lanyard.dev/v1
kind: Installation
name: whole
namespace: everything
application: ./app.yaml
config:
  domain: whole.example.com
  size: large
  remark: 0123
  ratio: 0.5
  debug: true
  tags: [a, b]
  labels: {team: tools}
  database:
    login: {secretRef: {name: pg, namespace: everything, keys: {username: user, password: pw}}}
  signingKey: {generate: {privateKey: ed25519}}
  storage: {serviceAccountRef: {name: writer, provider: azure}}
  queue: {workloadIdentity: {aws: {roleArn: "arn:aws:iam::111122223333:role/queue"}}}
  mail: {workloadIdentity: {gcp: {serviceAccount: mail@example.iam.gserviceaccount.com}}}
  search: {workloadIdentity: {azure: {clientId: 00000000-0000-0000-0000-000000000001, tenantId: 00000000-0000-0000-0000-000000000002}}}
  cache: {secretRef: {name: cache, key: token}}
  tls: {certificate: {issuerRef: {name: ca, kind: ClusterIssuer, group: cert-manager.io}, ca: true}}
  innerTLS: {generate: {duration: 720h}}
  registry: {server: registry.example.com, username: puller, password: made-up-pull}
  sso:
    - {id: corp, secret: {username: corp, secretRef: {name: oauth, key: corp}}}
    - {id: partner, secret: {externalSecret: {secretStoreRef: {name: vault}, key: sso, properties: {password: pw}, refreshInterval: 1h}}}
    - {id: lab, secret: {storeRef: {store: token, name: sso/lab, keys: {username: user, password: pw}}}}
  tokens:
    bare: made-up-bare
    value: {value: made-up-value}
    env: {fromEnv: STORED_FORMAT_TOKEN}
    file: {fromFile: ./token.txt}
    external: {externalSecret: {secretStoreRef: {name: vault, kind: ClusterSecretStore}, key: tokens, property: external}}
    stored: {storeRef: {store: near, name: tokens, key: stored}}
components: {web: {values: {text: {extra: operator}}}}
patches:
  - {path: ./patch.yaml}
  - patch: [{op: add, path: /spec/minReadySeconds, value: 10}]
    target: {group: apps, version: v1, kind: Deployment, name: site, namespace: everything, labelSelector: tier=web, annotationSelector: patched=yes}
images: {registry: registry.example.com/mirror, pullSecret: mirror, plainHTTP: true}
agent: {enabled: true, image: "registry.example.com/lanyard:1"}
console: {enabled: true, image: "registry.example.com/lanyard:1", hosts: [admin.example.com], tlsSecret: admin-tls}
stores:
  near: {kubernetes: {namespace: infra}, refreshInterval: 5m}
  far: {kubernetes: {namespace: infra, kubeconfigRef: {name: far, key: kubeconfig}, context: far}}
  local: {kubernetes: {namespace: infra, kubeconfig: ./kubeconfig}}
  token: {vault: {address: "https://vault.example.com", mount: kv, namespace: team, auth: {tokenRef: {name: vault, key: token}}}}
  role: {vault: {address: "https://vault.example.com", auth: {appRole: {roleId: whole, secretIdRef: {name: vault, key: id}, mount: roles}}}}
  account:
    vault:
      address: https://vault.example.com
      auth: {kubernetes: {role: whole, mount: clusters, serviceAccount: login, audience: vault}}
      caCert: |
        -----BEGIN CERTIFICATE-----
        MIIBOjCB7aADAgECAhQ6Vr7J5YxXqr9xl6b/DfsKPQbTxzAFBgMrZXAwEjEQMA4G
        A1UEAwwHbWFkZS11cDAgFw0yNjEyMjUxNTI2MDRaGA8yMTI2MTIwMTE1MjYwNFow
        EjEQMA4GA1UEAwwHbWFkZS11cDAqMAUGAytlcAMhANXcr9AVxH2GmEtPrPXDeH9E
        HC7x8FmQnI13/dAPQ0c+o1MwUTAdBgNVHQ4EFgQU+f18pA6mHm3XDbN6uZk/hsCi
        y/UwHwYDVR0jBBgwFoAU+f18pA6mHm3XDbN6uZk/hsCiy/UwDwYDVR0TAQH/BAUw
        AwEB/zAFBgMrZXADQQDphePxhnLy4xAB/XkOzbnHYhF7GunjMmlD1iG76PNgsalf
        oK8RD2TapYhOEbgoj31oBEZy+CS+2hdbNsAmHN4L
        -----END CERTIFICATE-----
  cloud:
    createMode: createOrRecover
    azureKeyVault:
      name: whole-vault
      cloud: government
      tenantId: 00000000-0000-0000-0000-000000000002
      clientId: 00000000-0000-0000-0000-000000000003
      subscriptionId: 00000000-0000-0000-0000-000000000004
      resourceGroup: whole
      location: usgovvirginia
      enablePurgeProtection: true
      softDeleteRetentionInDays: 30
  operator: {externalSecrets: {secretStoreRef: {name: aws, kind: ClusterSecretStore}}}
publish:
  - {connection: database, store: near, name: whole-database, labels: {team: tools}, sharedWith: [reports/*]}
  - {connection: database, store: operator, name: whole/database}
