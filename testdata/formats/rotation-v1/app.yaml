apiVersion: lanyard.dev/v1
kind: Application
name: depot
version: 1.0.0
config:
  login:
    type: basicAuth
    rotation: {job: ./job.yaml, every: 2160h, usernames: [app_a, app_b]}
  apiKey: {type: secret, onRotate: manual}
  storage: {type: secret, parts: [id, key]}
  tokens: {type: map, items: {type: secret}}
  mail: {type: boolean, default: false}
  mailPassword: {type: secret, when: config.mail}
components:
  - name: web
    manifests: {path: ./web}
    exposeIn: [ConfigMap/datasource]
