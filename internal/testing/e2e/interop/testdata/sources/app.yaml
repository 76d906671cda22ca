apiVersion: lanyard.dev/v1
kind: Application
name: sources
version: 1.0.0
config:
  vault:
    fields: {address: {type: string}, ca: {type: string}}
  password: {type: secret, required: true}
  registry: {type: registry, required: true}
  tls: {type: tls, required: true, dnsNames: [web]}
connections:
  database: {url: "db://app:${{ config.password }}@db"}
components:
  - {name: web, manifests: {path: web}}
  - {name: pki, manifests: {path: pki}}
