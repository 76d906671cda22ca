{{- $ca := genCA "shop" 30 }}
apiVersion: v1
kind: Secret
metadata: {name: web-ca}
data: {ca.crt: {{ b64enc $ca.Cert }} }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }} }
webhooks:
  - name: shop.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: web, namespace: {{ .Release.Namespace }} }
      caBundle: {{ b64enc $ca.Cert }}
---
# This is too large for a client-side apply.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.{{ .Release.Namespace }}.example.test}
spec:
  group: {{ .Release.Namespace }}.example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, description: {{ repeat 300000 "x" }} }
