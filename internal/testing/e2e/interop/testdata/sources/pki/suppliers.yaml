apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault}
spec:
  provider:
    vault:
      server: ${{ config.vault.address }}
      caBundle: ${{ config.vault.ca }}
      path: secret
      version: v2
      auth: {tokenSecretRef: {name: vault, key: token}}
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Fake
metadata: {name: login}
spec:
  data: {username: AWS, password: t"k}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self}
spec: {selfSigned: {}}
