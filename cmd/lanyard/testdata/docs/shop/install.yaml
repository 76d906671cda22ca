apiVersion: lanyard.dev/v1
kind: Installation
name: forge
namespace: NAMESPACE
application: ./app.yaml
config:
  colour: red
  database:
    login: {username: forge, secretRef: {name: pg-app, key: password}}
