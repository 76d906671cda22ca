apiVersion: lanyard.dev/v1
kind: Application
name: yard
version: 1.0.0
config:
  password: {type: secret}
components:
  - name: crane
    manifests: {path: ./crane.yaml}
