# Create the Secret first:
#   kubectl create namespace hello
#   kubectl -n hello create secret generic login --from-literal password=first-password
apiVersion: lanyard.dev/v1
kind: Installation
name: hello
namespace: hello
application: ./app.yaml
config:
  greeting: Hello
  password: {secretRef: {name: login, key: password}}
