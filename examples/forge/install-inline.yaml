# The same product with made-up values written inline, and an external database.
# Each value is rendered into a Secret of its own, so the output is as secret as this file.
apiVersion: lanyard.dev/v1
kind: Installation
name: forge
namespace: forge
application: ./app.yaml
config:
  domain: forge.example.com
  tls:
    cert: example-not-a-real-certificate
    key: example-not-a-real-private-key
  database:
    mode: external
    host: db.example.com
    login: {username: forge, password: example-database-password}
  storage:
    bucket: forge-data
    credentials: {accessKeyId: example-access-key-id, secretAccessKey: example-secret-access-key}
  registry: {server: registry.example.com, username: example-puller, password: example-registry-password}
  sso:
    - id: corp
      issuer: https://login.example.com
      clientId: forge
      clientSecret: example-client-secret
  sessionKey: example-session-key
