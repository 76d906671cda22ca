# With imported.yaml, every key that an Application had at the first release.
apiVersion: lanyard.dev/v1
kind: Application
x-anchors: {text: &text {type: string}}
name: whole
version: "1.10"
title: Whole
description: An Application that uses all of its format.
requires: {kubeVersion: ">=1.29", apis: [apps/v1], defaultStorageClass: true}
links: [{title: Open, url: "https://${{ config.domain }}", when: config.debug}]
config:
  domain: {type: string, format: hostname, required: true, title: Domain, description: Where it is., examples: [a.example.com]}
  size: {type: string, enum: [small, large], enumTitles: [Small, Large], default: small}
  note: {type: string, pattern: "^[0-9]+$", minLength: 1, maxLength: 9, widget: textarea, renamedFrom: [remark]}
  edition: {type: string, const: free, default: free, hidden: true}
  replicas: {type: integer, minimum: 1, maximum: 9, default: '${{ config.size == "large" ? 3 : 1 }}'}
  ratio: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, multipleOf: 0.25}
  debug: {type: boolean, default: false}
  tags: {type: array, minItems: 1, maxItems: 3, uniqueItems: true}
  labels: {type: map, items: *text, minProperties: 1, maxProperties: 3}
  database:
    when: config.size == "large"
    fields:
      login: {type: basicAuth, required: true, onRotate: reload}
  sessionKey: {type: secret, immutable: true, renamedFrom: [cookieKey], default: {generate: {length: 20, charset: hex}}}
  signingKey: {type: secret, sources: [generate, secretRef]}
  storage: {type: secret, parts: [id, key]}
  queue: {type: secret}
  mail: {type: secret}
  search: {type: secret}
  cache: {type: secret}
  tls: {type: tls, dnsNames: ["${{ config.domain }}"]}
  innerTLS: {type: tls, dnsNames: [inner]}
  registry: {type: registry, pullSecret: true}
  sso:
    type: array
    key: id
    items: {fields: {id: *text, secret: {type: basicAuth}}}
  tokens: {type: map, items: {type: secret}}
components:
  - name: web
    releaseName: site
    timeout: 1m30s
    onRotate: restart
    readByName: [site/database]
    syntax: {settings: json}
    helm:
      chart: ./chart
      valuesFiles: [values.yaml]
      values:
        replicas: ${{ config.replicas }}
        text: {domain: "${{ config.domain }}", note: "${{ config.note }}", literal: "$${{ x }}"}
        secrets:
          database: ${{ config.database.login.password }}
          url: "https://${{ config.database.login.username }}:${{ urlescape(config.database.login.password) }}@db"
          settings: '{"session": "${{ config.sessionKey }}"}'
          signing: ${{ config.signingKey }}
          cert: ${{ config.tls.cert }}
          inner: ${{ config.innerTLS.ca }}
          basic: ${{ base64(config.sso[0].secret.password) }}
          digest: ${{ sha256(config.tokens.bare) }}
          hash: ${{ bcrypt(config.tokens.value) }}
          users: ${{ htpasswd("admin", config.tokens.env) }}
          file: ${{ config.tokens.file }}
          external: ${{ config.tokens.external }}
          stored: ${{ config.tokens.stored }}
          second: ${{ config.sso[1].secret.password }}
          third: ${{ config.sso[2].secret.password }}
      optionalValues: [{when: config.debug, values: {text: {debug: "on"}}}]
  - {name: overlay, dependsOn: [web], kustomize: {path: ./overlay}}
  - {name: plain, manifests: {path: ./plain}}
images: {extra: ["busybox:1"], renderWith: [all-on.yaml], paths: [{kind: Cluster, path: spec.imageName}]}
connections:
  database: {host: db, password: "${{ config.database.login.password }}"}
