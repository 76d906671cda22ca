apiVersion: lanyard.dev/v1
kind: Installation
name: depot
application: ./app.yaml
config:
  login: {generate: {}}
  apiKey: {secretRef: {name: outside, key: pw}}
  storage: {value: {id: made-up-id, key: made-up-key}}
  tokens: {first: made-up-token}
  mail: true
  mailPassword: made-up-mail
