# It stands in for the manual's applications. A CronJob is ready with no node.
apiVersion: lanyard.dev/v1
kind: Application
name: forge
version: 1.0.0
config:
  colour: {type: string}
  database: {fields: {login: {type: basicAuth, required: true}}}
  sessionKey: {type: secret, default: {generate: {}}}
components: [{name: jobs, manifests: {path: ./job.yaml}}]
connections:
  database: {password: "${{ config.database.login.password }}"}
