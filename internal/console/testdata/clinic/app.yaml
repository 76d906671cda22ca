apiVersion: lanyard.dev/v1
kind: Application
name: clinic
version: 1.0.0
config:
  migrates: {type: boolean, default: true, title: The migration works}
  password: {type: secret, default: {generate: {every: 720h}}, rotation: {job: ./change-password.yaml}}
  sessionKey: {type: secret, default: {generate: {}}}
  token: {type: secret, required: true}
components:
  - name: web
    helm:
      chart: ./web
      values:
        migrates: ${{ config.migrates }}
        password: ${{ config.password }}
        sessionKey: ${{ config.sessionKey }}
        token: ${{ config.token }}
