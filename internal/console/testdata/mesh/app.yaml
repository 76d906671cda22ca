apiVersion: lanyard.dev/v1
kind: Application
name: mesh
version: 1.0.0
config:
  domain: {type: string, default: mesh.example}
  motto: {type: string}
  zones: {type: array, default: [north, south]}
  federated: {type: boolean, default: true}
  federation:
    when: config.federated
    fields:
      realm: {type: string}
      password: {type: secret}
      labels: {type: map}
      peers:
        type: array
        key: id
        items:
          fields:
            id: {type: string, required: true}
            owner: {type: string}
            secure: {type: boolean, default: true}
            token: {type: secret, when: item.secure}
  mirrors:
    type: map
    items:
      fields:
        owner: {type: string}
        secure: {type: boolean, default: true}
        token: {type: secret, when: item.secure}
  keys: {type: map, items: {type: secret}}
  storage: {type: secret, parts: [id, key]}
  login: {type: basicAuth}
  signingKey: {type: secret}
  tls: {type: tls, title: Certificate}
components:
  - {name: relay, helm: {chart: ./relay, values: {config: "${{ config }}"}}}
