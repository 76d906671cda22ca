apiVersion: lanyard.dev/v1
kind: Installation
name: yard
namespace: stored-custom
application: ./app.yaml
config:
  password: {secretRef: {name: outside, key: pw}}
images: {pullSecret: mirror}
copyPullSecretsTo: [stored-custom-jobs]
